// Unpacking the page's data, and starting each part.
startCharts();
const text = atob(byId("data").textContent);
const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
startKeywords(data, folder(data.folds));
if (data.entities) startEntities(data.entities, folder(data.folds));
document.body.ariaBusy = false;
