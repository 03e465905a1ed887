import js from "@eslint/js";
import globals from "globals";

// flamegraph/svg/assets.c joins the viewer's modules line by line, into a CDATA section of any encoding.
const embeddable = [
  { selector: "ImportDefaultSpecifier, ImportNamespaceSpecifier, ExportDefaultDeclaration", message: "Use named imports and exports." },
  { selector: "ExportNamedDeclaration[declaration=null]", message: "Put export before the declaration." },
  { selector: "TemplateElement[value.raw=/\\n/]", message: "Embedding strips each line's indentation." },
  { selector: "Literal[raw=/[^ -~]/], TemplateElement[value.raw=/[^ -~]/]", message: "Write it as a \\u escape." },
];

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": ["error", { destructuring: "all" }] } },
  {
    files: ["flamegraph/web/*/*.js"],
    languageOptions: { ecmaVersion: 2021, globals: globals.browser },
    rules: { "no-restricted-syntax": ["error", ...embeddable] },
  },
  // The tests run in Node.js, and hand functions to the page.
  { files: ["tests/**/*.mjs", "bench/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["bench/workloads/**/*.js"], languageOptions: { globals: globals.node } },
];
