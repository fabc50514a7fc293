import js from "@eslint/js";
import globals from "globals";

export default [
  {
    languageOptions: { globals: globals.node },
    rules: { ...js.configs.recommended.rules, eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["vscode/*.js"], languageOptions: { sourceType: "commonjs" } },
];
