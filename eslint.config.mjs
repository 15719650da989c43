// Lints the script of the HTML report. The packages are looked for in build/, where CI installs them.
import { createRequire } from "node:module";

const require = createRequire(new URL("build/", import.meta.url));

export default [
  require("@eslint/js").configs.recommended,
  {
    files: ["src/output/html/script/*.js"],
    languageOptions: { globals: require("globals").browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      // Names from recordings must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property })),
      ],
    },
  },
];
