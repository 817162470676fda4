// Bundles the programs in src/ into dist/, given the folder of npm's modules. It is also the loader for that.
const modules = process.argv[2];

module.exports = function load(source) {
  const compilerOptions = { target: "es2022", module: "esnext", sourceMap: true };
  const result = require(`${modules}/typescript`).transpileModule(source, { compilerOptions });
  const map = { ...JSON.parse(result.sourceMapText), sources: [this.resourcePath], sourcesContent: [source] };
  this.callback(null, result.outputText.replace(/\/\/# sourceMappingURL=.*$/, ""), map);
};

async function bundle(entries, mode, devtool) {
  const webpack = require("util").promisify(require(`${modules}/webpack`));
  const stats = await webpack({
    entry: entries,
    mode,
    devtool,
    target: "node",
    output: { filename: `[name].${devtool}.js`, devtoolNamespace: "@shop/orders" },
    resolve: { extensions: [".ts"] },
    module: { rules: [{ test: /\.ts$/, loader: `${__dirname}/webpack.js` }] },
  });
  if (stats.hasErrors()) throw new Error(stats.toString("errors-only"));
}

if (require.main === module) {
  bundle({ main: "./src/main.ts", names: "./src/names.ts" }, "production", "source-map");
  bundle({ main: "./src/main.ts" }, "production", "inline-source-map");
  bundle({ main: "./src/main.ts" }, "development", "eval-source-map");
}
