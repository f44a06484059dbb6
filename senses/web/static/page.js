// Fetching parts of pages, and showing that something is loading or has failed.

const CONTEXT = 300; // characters on each side of a word, by which its other senses are ordered
const LONGEST_ADDRESS = 6000;

function element(tag, textContent, className = "") {
  return Object.assign(document.createElement(tag), { textContent, className });
}

function setBusy(isBusy) {
  document.body.setAttribute("aria-busy", isBusy);
}

async function ask(address, options) {
  const answer = await fetch(address, options).catch(() => {
    throw new Error("The server doesn't answer. Is it still running?");
  });
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({ error: answer.statusText }));
  throw new Error(problem.error);
}

// Fetch what the server made of a template. Of a whole page, only the element `part` counts.
async function fetchPart(address) {
  const page = new DOMParser().parseFromString(await (await ask(address)).text(), "text/html");
  return [...(page.getElementById("part") ?? page.body).childNodes];
}

async function load(place, address) {
  const heading = place.querySelector(":scope > h2") ?? "";
  place.dataset.load = address;
  place.replaceChildren(heading, element("p", "Loading…", "loading"));
  const content = await fetchPart(address).catch((error) => {
    const again = element("button", "Try again");
    Object.assign(again, { type: "button", onclick: () => setTimeout(load, 0, place, address) });
    const message = Object.assign(element("p", error.message, "failed"), { role: "alert" });
    return [heading, message, again];
  });
  if (place.dataset.load === address) place.replaceChildren(...content);
}

// Where a word is stored: its job, its document and its span, which counts code points.
function useOf(word) {
  const start = Number(word.dataset.start ?? 0);
  return {
    job: word.closest("[data-job]")?.dataset.job ?? "",
    document: word.closest("[data-document]")?.dataset.document ?? "",
    start,
    end: start + [...word.textContent].length,
  };
}

reading.fill = (place, word) => {
  const before = new Range();
  before.setStart(word.parentNode, 0);
  before.setEndBefore(word);
  const [text, at] = [word.parentNode.textContent, `${before}`.length];
  const parameters = new URLSearchParams({
    ...useOf(word),
    word: word.textContent,
    before: text.slice(0, at).slice(-CONTEXT),
    after: text.slice(at + word.textContent.length).slice(0, CONTEXT),
    synset: word.dataset.synset ?? "",
    origin: word.dataset.origin ?? "",
  });
  return load(place, `/card?${parameters}`);
};

document.addEventListener("submit", (event) => {
  const form = event.target;
  const query = `${new URLSearchParams(new FormData(form))}`;
  // A short text gets an address of its own.
  if (form.matches(".paste")) form.method = query.length < LONGEST_ADDRESS ? "get" : "post";
  const place = form.closest("[data-load]");
  if (!place) return;
  event.preventDefault();
  const address = new URL(location);
  address.searchParams.set("by", form.elements.by.value);
  history.replaceState(null, "", address);
  load(place, `${form.action}?${query}`).then(() => place.querySelector("select")?.focus());
});

document.querySelector(".paste")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
});

addEventListener("beforeunload", () => setBusy(true));
addEventListener("pageshow", () => setBusy(false));
for (const place of document.querySelectorAll("[data-load]")) load(place, place.dataset.load);
document.getElementById("here")?.scrollIntoView({ block: "center" });
