// Run from the repository's root, since the page's script and styles are outside this folder.

import css from "@eslint/css";
import js from "@eslint/js";
import globals from "globals";

const rules = {
  ...js.configs.recommended.rules,
  eqeqeq: "error",
  "no-var": "error",
  "prefer-const": "error",
  "max-lines": ["error", 450],
};

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
  {
    files: ["crates/profile/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      ...rules,
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Users' text must stay text: use `el`." })),
      ],
    },
  },
  {
    files: ["tests/browser/**/*.js"],
    // Some functions are sent to the page to run there.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules,
  },
  {
    files: ["**/*.css"],
    plugins: { css },
    language: "css/css",
    rules: {
      ...css.configs.recommended.rules,
      // The colours are defined in one file and used in the others.
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
      // The page works where these two are unknown.
      "css/use-baseline": ["error", { available: 2024, allowProperties: ["overflow-anchor", "user-select"] }],
    },
  },
];
