// Changing senses, in a document, in the review list and in the form for a new sense.

const notice = document.getElementById("notice");
const review = document.querySelector(".review");
const undoings = []; // functions that take this page's changes back, the latest last
let work = Promise.resolve();

async function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  return (await ask(`/v1/${name}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

function tell(message, { canUndo = false, hasFailed = false } = {}) {
  notice.className = hasFailed ? "failed" : "";
  notice.replaceChildren(message);
  if (canUndo) notice.append(Object.assign(element("button", "Undo"), { onclick: () => inTurn(undoLatest) }));
  clearTimeout(tell.timer);
  tell.timer = setTimeout(() => notice.replaceChildren(), 12000);
}

// Keys may come faster than answers, and each must act on what the one before it left.
function inTurn(action) {
  work = work
    .then(() => setBusy(true))
    .then(action)
    .catch((error) => tell(error.message, { hasFailed: true }))
    .then(() => setBusy(false));
}

async function redraw(word) {
  hideCard();
  document.getElementById("part").replaceChildren(...(await fetchPart(location.href)));
  const again = word && document.querySelector(`.word[data-start="${word.dataset.start}"]`);
  makeTabStop(again ?? document.querySelector(".word"));
  again?.focus({ preventScroll: true });
}

function correct({ job, document, start, end }, synset) {
  const corrections = [{ document, start_char: start, end_char: end, synset }];
  return post("corrections", { job, corrections, force: true });
}

// Make the change that a card's button stands for. Return words for it, and a way to take it back.
async function change(word, button) {
  const use = useOf(word);
  const { job } = use;
  const { choose, pin, undo } = button.dataset;
  if (undo) return post("undo", { job, ids: [Number(undo)] }).then(() => ["Undone."]);
  const synset = (pin ? word.dataset.synset : choose) || null;
  const give = (given) =>
    pin ? post("pins", { job, pins: [{ word: pin, synset: given }], force: true }) : correct(use, given);
  // A change replaces an earlier one of the same thing, which undoing must bring back.
  const current = async () => {
    const rows = await (await ask(`/v1/corrections?${new URLSearchParams(pin ? { job } : use)}`)).json();
    return rows.find((row) =>
      pin ? row.kind === "pin" && row.word === pin : row.state === "applied" && row.start_char === use.start,
    );
  };
  const earlier = await current();
  const [made] = await give(synset);
  const takeBack = async () =>
    earlier ? give(earlier.synset) : post("undo", { job, ids: [((await current()) ?? made).id] });
  if (pin) return [`Pinned “${pin}”: ${made.uses.toLocaleString("en")} ${made.uses === 1 ? "use" : "uses"}.`, takeBack];
  const done = !synset ? "has no sense now" : synset === word.dataset.synset ? "is confirmed" : "is changed";
  return [`“${word.textContent}” ${done}.`, takeBack];
}

async function undoLatest() {
  if (!undoings.length) return tell("There is nothing to undo on this page.");
  await undoings.at(-1)();
  undoings.pop();
  tell("Undone.", { canUndo: undoings.length > 0 });
}

async function changeInText(word, button) {
  const [message, takeBack] = await change(word, button);
  if (takeBack) undoings.push(() => takeBack().then(() => redraw(word)));
  await redraw(word);
  tell(message, { canUndo: Boolean(takeBack) });
}

// The review list

const currentItem = () => review.querySelector("[aria-current]");

async function openItem(item) {
  if (!item) return;
  currentItem()?.removeAttribute("aria-current");
  review.querySelector(".details")?.remove();
  Object.assign(item, { tabIndex: -1, ariaCurrent: "true" }).focus({ preventScroll: true });
  const details = item.appendChild(element("div", "", "details"));
  await reading.fill(details, item.querySelector("mark"));
  tellConfidence(details, item.querySelector("mark"));
  item.scrollIntoView({ block: "nearest" });
}

// What is decided leaves the list, so the next page starts after those that were passed over.
function nextPage() {
  const address = new URL(location);
  address.searchParams.set("skip", Number(review.dataset.skip) + review.querySelectorAll(":scope > :not(.done)").length);
  return address;
}

async function changeInReview(item, button) {
  const [word, verdict] = [item.querySelector("mark"), item.querySelector(".verdict")];
  const before = [{ ...word.dataset }, verdict.textContent, item.matches(".done")];
  const show = (data, text, isDone) => {
    Object.assign(word.dataset, { origin: "" }, data);
    verdict.textContent = text;
    item.classList.toggle("done", isDone);
    document.querySelector("[rel=next]")?.setAttribute("href", nextPage());
  };
  const [message, takeBack] = await change(word, button);
  if (!takeBack) return location.reload();
  const synset = button.dataset.choose ?? word.dataset.synset;
  const gloss = button.matches(".choices *") ? button.querySelector("span").textContent : verdict.textContent;
  show({ synset, origin: button.dataset.pin ? "pin" : "correction" }, synset ? gloss : "No sense", true);
  undoings.push(() => takeBack().then(() => show(...before)).then(() => openItem(item)));
  tell(message, { canUndo: true });
  await openItem(item.nextElementSibling ?? item);
  if (!item.nextElementSibling) document.querySelector("[rel=next]")?.focus();
}

function pressInReview(key) {
  const item = currentItem();
  if (key === "arrowdown" || key === "j") return openItem(item.nextElementSibling);
  if (key === "arrowup" || key === "k") return openItem(item.previousElementSibling);
  const button = item.querySelector(`[data-key="${key}"]`);
  return button && changeInReview(item, button);
}

document.addEventListener("click", ({ target }) => {
  const [button, item] = [target.closest("[data-choose], [data-pin], [data-undo]"), target.closest(".review > li")];
  const { word } = reading;
  if (!button) {
    if (item && item !== currentItem() && !target.closest("a")) inTurn(() => openItem(item));
  } else if (item) inTurn(() => button.isConnected && changeInReview(item, button));
  else if (card.contains(button)) inTurn(() => word.isConnected && changeInText(word, button));
  else {
    const body = { job: button.closest("[data-job]").dataset.job, ids: [Number(button.dataset.undo)] };
    inTurn(() => button.isConnected && post("undo", body).then(() => redraw()).then(() => tell("Undone.")));
  }
});

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, select, textarea")) return;
  const key = event.key.toLowerCase();
  if (event.repeat && key.length === 1) return;
  if (key === "u") inTurn(undoLatest);
  else if (review && /^([1-9ynpjk]|arrow(up|down))$/.test(key)) {
    event.preventDefault();
    inTurn(() => pressInReview(key));
  } else if (reading.isHeld && /^[1-9ynp]$/.test(key)) card.querySelector(`[data-key="${key}"]`)?.click();
});

if (review) inTurn(() => openItem(review.firstElementChild));

// The form for a new sense

const senseForm = document.getElementById("new-sense");

function offerBroader() {
  const { broader, pos } = senseForm.elements;
  const fields = broader.closest("fieldset");
  fields.hidden = fields.disabled = !"nv".includes(pos.value); // only nouns and verbs form trees
  load(fields.lastElementChild, `/broader?${new URLSearchParams({ word: broader.value, pos: pos.value })}`);
}

async function addSense() {
  const { lemma, pos, definition, example, hypernym } = Object.fromEntries(new FormData(senseForm));
  const senses = [{ lemma, pos, definition, hypernym, examples: example ? [example] : [] }];
  const [synset] = await post("senses", { senses });
  const { job, document, start, end } = senseForm.dataset;
  if (document) await correct({ job, document, start: Number(start), end: Number(end) }, synset);
  location = document
    ? `/document?${new URLSearchParams({ job, document, at: start })}`
    : `/sense?${new URLSearchParams({ synset })}`;
}

senseForm?.addEventListener("input", ({ target }) => {
  if (target.name !== "broader" && target.name !== "pos") return;
  clearTimeout(offerBroader.timer);
  offerBroader.timer = setTimeout(offerBroader, 200);
});

senseForm?.addEventListener("submit", (event) => {
  event.preventDefault();
  const [button, alert] = [senseForm.querySelector(".primary"), senseForm.querySelector(".note")];
  Object.assign(button, { disabled: true, textContent: "Adding…" });
  addSense().catch((error) => {
    Object.assign(alert, { hidden: false, textContent: error.message });
    Object.assign(button, { disabled: false, textContent: "Add this sense" });
  });
});
