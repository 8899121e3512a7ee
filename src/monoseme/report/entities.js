// The table of entities and their aliases.
function startEntities({ name, type, wikidata, aliases }, fold) {
  const everyRow = [...name.keys()];
  const aliasItem = ([alias, share]) =>
    element("li", "", element("bdi", "", alias), " ", element("span", "muted", percent(share)));
  const show = pager(byId("entity-table"), byId("more-entities"), (row) => [
    element("th", "", element("bdi", "", name[row])),
    element("td", "", element("span", "badge", type[row]), " ", element("span", "muted", wikidata[row] ?? "")),
    element("td", "", element("ul", "aliases", ...aliases[row].map(aliasItem))),
  ]);
  let folded; // Each entity's names between bars, once there is a search.

  function search() {
    const query = fold(byId("entity-search").value.trim());
    let matches = everyRow;
    if (query) {
      folded ??= everyRow.map((row) => `|${[name[row], ...aliases[row].map(([alias]) => alias)].map(fold).join("|")}|`);
      const partly = (row) => !folded[row].includes(`|${query}|`);
      matches = everyRow.filter((row) => folded[row].includes(query)).sort((a, b) => partly(a) - partly(b));
    }
    byId("entities-found").value = `${commas(matches.length)} found`;
    show(matches);
  }
  byId("entity-search").addEventListener("input", search);
  search();
}
