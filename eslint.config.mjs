import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { createTypeScriptImportResolver } from "eslint-import-resolver-typescript";
import { importX } from "eslint-plugin-import-x";
import ts from "typescript-eslint";
import { zones } from "./scripts/layers.mjs";
import { noCycle } from "./scripts/no-cycle.mjs";

export default defineConfig(
  { ignores: ["**/cdktf.out*/", "**/.ekstack/", "dist/"] },
  js.configs.recommended,
  ts.configs.strict,
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }] } },
  {
    rules: {
      "no-sequences": "error",
      "one-var": ["error", "never"],
      "no-restricted-syntax": [
        "error",
        {
          selector: "VariableDeclarator[id.type=ArrayPattern] > ArrayExpression.init:not(:has(> SpreadElement))",
          message: "Declare each variable in a statement of its own.",
        },
        {
          selector: "AssignmentExpression[left.type=ArrayPattern][right.type=ArrayExpression]",
          message: "Assign each variable in a statement of its own.",
        },
        {
          selector: "ObjectExpression > SpreadElement > ObjectExpression, SpreadElement > ArrayExpression",
          message: "List the members in place of spreading a literal.",
        },
      ],
    },
  },
  {
    files: ["**/*.ts"],
    ignores: ["__tests__/**"],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { "import-x": importX, local: { rules: { "no-cycle": noCycle } } },
    settings: {
      "import-x/resolver-next": [createTypeScriptImportResolver()],
    },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-floating-promises": "error",
      "local/no-cycle": "error",
      "import-x/no-restricted-paths": ["error", { basePath: import.meta.dirname, zones }],
    },
  },
  {
    files: ["src/**/*.ts", "lab/**/*.ts"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            { regex: "^(cdktf|constructs|@cdktf/provider-[^/]+)(/|$)", message: "Only stacks/ imports cdktf." },
          ],
        },
      ],
    },
  },
  {
    files: ["stacks/constructs/**/*.ts", "stacks/hcl/**/*.ts"],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [{ regex: "^(node:)?(fs|path|child_process)(/|$)", message: "A construct reads only its props." }],
        },
      ],
    },
  },
  {
    files: ["stacks/**/*.ts"],
    ignores: ["stacks/hcl/aws-resources.ts"],
    rules: {
      "@typescript-eslint/no-restricted-imports": [
        "error",
        {
          patterns: [
            {
              regex: "^@cdktf/provider-(?![^/]+/lib/(data-|provider$))",
              allowTypeImports: true,
              message: "Import it through stacks/hcl/aws-resources.ts, which checks that its type has an entry.",
            },
          ],
        },
      ],
    },
  },
  {
    files: ["**/*.js"],
    languageOptions: {
      sourceType: "commonjs",
      globals: { process: "readonly", console: "readonly", __dirname: "readonly" },
    },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
);
