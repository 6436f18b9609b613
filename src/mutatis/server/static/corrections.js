// The dialog that lists, deletes and exports corrections.
"use strict";

const CORRECTIONS_AT_ONCE = 100;

function setUpCorrections(info) {
  const list = byId("corrections-list");
  const status = byId("corrections-status");
  const reporting = (action) => () => action().catch(({ message }) => (status.textContent = message));

  async function draw(limit) {
    const { corrections, total } = await (await call(`corrections?limit=${limit}`)).json();
    list.replaceChildren(...corrections.map(item));
    status.textContent = total
      ? `${total.toLocaleString("en")} stored, newest first. They outrank the memory's own pairs.`
      : "None yet. Each translation that you accept is stored here, and shapes later ones.";
    byId("more-corrections").hidden = total <= limit;
  }

  function item({ id, source, target }) {
    const onclick = reporting(async () => {
      await call(`corrections/${id}`, { method: "DELETE" });
      await draw(list.children.length);
    });
    return element("li", {},
      textBlock(source, writing(info.source)),
      textBlock(target, writing(info.target)),
      element("button", { onclick }, "Delete"));
  }

  byId("open-corrections").onclick = reporting(async () => {
    byId("corrections").showModal();
    await draw(CORRECTIONS_AT_ONCE);
  });
  byId("more-corrections").onclick = reporting(() => draw(list.children.length + CORRECTIONS_AT_ONCE));
  byId("export").onclick = reporting(async () => save(await call("corrections.tmx"), "corrections.tmx"));
}
