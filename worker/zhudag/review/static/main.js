import { get, post } from "./api.js";
import { showKeys } from "./commands.js";
import { address, notify, plural } from "./dom.js";
import { pages, patterns, terms, volumes } from "./lists.js";
import { page } from "./page.js";
import { pattern } from "./pattern.js";
import { go, route, show } from "./routing.js";

async function undo() {
  const undone = await post("undo");
  const staying = location.hash.startsWith("#/page?");
  if (undone.page && undone.kind !== "pattern") {
    await go(address("page", { page: undone.page, at: undone.start }), { replace: staying });
  } else await show();
  if (undone.kept) notify(`${plural(undone.kept, "page")} stayed as they are: others have worked there since.`, true);
  else notify(undone.pages > 1 ? `Undone, on ${plural(undone.pages, "page")}.` : "Undone.");
}

document.querySelector("#keys").onclick = showKeys;
route({ volumes, pages, patterns, terms, page, pattern }, [
  { keys: ["U"], label: "Undo your last step", run: undo },
  { keys: ["?"], label: "These keys", run: showKeys },
]);
get("reviewer").then(({ name }) => (document.querySelector("#reviewer").textContent = name));
