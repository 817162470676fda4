async function start() {
  const { head, columns, weights, checksum } = await loadData();
  const model = new Model(head, columns, weights);
  const view = new View(model, head, new Address(model, head, checksum));
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  document.body.classList.add(head.kind);
  startTheme(view);
  main.hidden = false;
  byId("status").hidden = true;
  const { flame, list } = head.kind === "diff" ? new DiffPage(view, head) : new ProfilePage(view, head);
  startSearch(view, flame, list);
  startKeys(view, flame);
  view.start();
  main.ariaBusy = "false";
}

applyTheme("");
start().catch(showFailure);
