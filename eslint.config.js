import js from "@eslint/js";
import globals from "globals";

const message = "Build nodes with dom.js, so that users' names stay text.";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "max-lines": ["error", 160],
      "max-lines-per-function": ["error", 40],
      "no-eval": "error",
      "no-restricted-globals": ["error", "event", "length", "name", "status", "top"],
      "no-restricted-syntax": [
        "error",
        { selector: "Identifier[name=/^(inner|outer|insertAdjacent)HTML$/]", message },
      ],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
