# A GitLab job around pflame-ci, for GitLab 16.1 or later; see docs/ci.md. Extend it and set
# PFLAME_COMMAND. The default branch's last profile is the base, and travels in the cache.
.pflame:
  variables:
    # The shell command to profile.
    PFLAME_COMMAND: ''
    # More options for pflame-ci, such as --runs 3 or --wall, split at blanks.
    PFLAME_OPTIONS: ''
    # pflame's source tree. It is built, with apt, if the image has no pflame-ci.
    PFLAME_SOURCE: pflame
    PFLAME_CACHE_POLICY: pull
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        PFLAME_CACHE_POLICY: pull-push
    - when: on_success
  cache:
    key: pflame-$CI_JOB_NAME_SLUG
    paths: [.pflame-base/]
    policy: $PFLAME_CACHE_POLICY
    # Otherwise a protected default branch would have a cache of its own.
    unprotect: true
    when: always
  script:
    - |
      : "${PFLAME_COMMAND:?set it to the command to profile}"
      if ! command -v pflame-ci >/dev/null; then
        "$PFLAME_SOURCE/scripts/deps" install build
        make -s -j"$(nproc)" -C "$PFLAME_SOURCE" BUILD=build SANITIZE=
        PATH=$(realpath "$PFLAME_SOURCE/build/bin"):$PATH
      fi
      rm -rf pflame-out
      set -- -o pflame-out --base .pflame-base/profile.folded
      # A regression that was merged becomes the base too, or every later build would fail.
      [ "$PFLAME_CACHE_POLICY" != pull-push ] || set -- "$@" --save-base .pflame-base/profile.folded
      # shellcheck disable=SC2086
      pflame-ci "$@" $PFLAME_OPTIONS -- sh -ec "$PFLAME_COMMAND" || exit
  artifacts:
    when: always
    paths: [pflame-out/]
    reports:
      junit: pflame-out/*junit.xml
