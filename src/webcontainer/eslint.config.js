import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig({
  files: ["src/**/*.ts"],
  extends: [js.configs.recommended, ts.configs.strictTypeChecked, ts.configs.stylisticTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  linterOptions: { noInlineConfig: true },
  rules: {
    eqeqeq: "error",
    "max-len": ["error", 120],
    "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
  },
});
