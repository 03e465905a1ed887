/* The shell command that gives a view, starting from the report's own file. */
import { parseSteps, patternFor } from "./steps.js";

/** @param {string} word */
function quoteForShell(word) {
  return /^[\w.,/=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The report's own, as far as the URL tells. */
export function reportFileName() {
  const last = location.pathname.slice(location.pathname.lastIndexOf("/") + 1);
  try {
    return /\.html?$/i.test(last) ? decodeURIComponent(last) : "report.html";
  } catch {
    return last;
  }
}

/**
 * No tool of ours cuts stacks at a sum of weights.
 * @param {number[]} range
 */
function clipCommand([from, to]) {
  const program = '/^#/{print;next}{s=t;t+=$NF;w=(t<b?t:b)-(s>a?s:a)}w>0{sub(/[^ ]+$/,"");printf "%s%.17g\\n",$0,w}';
  return ["awk", "-v", `a=${from}`, "-v", `b=${to}`, program];
}

/**
 * @param {import("./analysis.js").Analysis} analysis
 * @returns {string[][]} the commands that give the stacks to filter
 */
function sourceCommands({ profile, view, range, tracks, isChart }) {
  const file = reportFileName().replace(/^-/, "./-");
  if (range && profile.times) {
    const threads = isChart ? tracks[0].key : view.thread;
    const options = [...(view.range ? ["--range", view.range] : []), ...(threads ? ["--thread", threads] : [])];
    return [["pcollapse", "--timeline", file], ...(options.length ? [["pfocus", ...options]] : [])];
  }
  if (range) return [["pcollapse", file], clipCommand(range)];
  if (!profile.comparison || view.side === "change") return [["pcollapse", file]];
  // Without that run's own metadata, nanoseconds would be drawn as a count of samples.
  const meta = profile.run(view.side).metaLine.trim().replaceAll("\\", "\\\\");
  const column = `s/( [^ ]+)( [^ ]+)$/\\${profile.isFirstColumn(view.side) ? 1 : 2}/;/ 0$/d`;
  return [["pcollapse", "--no-meta", file], ["sed", "-E", ...(meta ? ["-e", `1i ${meta}`] : []), "-e", column]];
}

/**
 * @param {import("./analysis.js").Analysis} analysis
 * @returns {string[][]}
 */
function filterCommands({ profile, view, isChart }) {
  const order = isChart && !profile.times && !profile.data.metaLine.includes('"order":"time"') ? ["--time-order"] : [];
  /** @type {string[][]} */
  const commands = [];
  const addToPfocus = (/** @type {string[]} */ ...words) => {
    if (commands[commands.length - 1]?.[0] !== "pfocus") commands.push(["pfocus", ...order]);
    commands[commands.length - 1].push(...words);
  };
  for (const { action, key } of parseSteps(view.steps)) {
    if (action === "recursion") commands.push(["precurse", ...order]);
    else if (action === "cycles") commands.push(["precurse", "--cycles", ...order]);
    else addToPfocus(`--${action}`, patternFor(key));
  }
  return commands;
}

/** @param {import("./analysis.js").Analysis} analysis */
export function pipelineOf(analysis) {
  const { view, isChart, isBottomUp, profile } = analysis;
  const draw = [
    "pflame",
    ...(isChart ? ["--flamechart"] : view.order === "weight" ? ["--sort", "weight"] : []),
    ...(isBottomUp ? ["--reverse"] : []),
    ...(view.shape === "icicle" ? ["--inverted"] : []),
    ...(view.side === "change" && profile.comparison?.isNegated ? ["--negate"] : []),
    ...profile.data.unitOptions,
    ...["-o", "view.svg"],
  ];
  const commands = [...sourceCommands(analysis), ...filterCommands(analysis), draw];
  return commands.map((words) => words.map(quoteForShell).join(" ")).join(" | ");
}
