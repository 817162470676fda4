async function start() {
  const { head, columns, weights } = await loadData();
  const model = new Model(head, columns, weights);
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  main.className = head.kind;
  main.hidden = false;
  byId("status").hidden = true;
  startKeys();
  if (head.kind === "diff") new DiffPage(model, head);
  else new ProfilePage(model, head);
  main.ariaBusy = "false";
}

startTheme();
start().catch((error) => {
  Object.assign(byId("status"), { hidden: false, textContent: `This page cannot be shown: ${error}` });
  throw error;
});
