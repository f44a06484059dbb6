// Showing a word's card, by pointer or by keyboard. `show --html` embeds this file.

const card = document.getElementById("card");
const reading = {
  word: null, // whose card is shown
  isHeld: false, // by a click or a key, so that the pointer may wander
  timer: 0,
  // The served page fetches its cards instead.
  fill: async (place, word) => {
    place.replaceChildren(document.getElementById(word.dataset.synset).content.cloneNode(true));
  },
};

function tellConfidence(place, word) {
  const { confidence, origin } = word.dataset;
  const label = place.querySelector("#confidence");
  if (!label) return;
  if (origin) label.textContent = origin === "pin" ? "pinned" : "set by hand";
  else if (confidence) label.textContent = `${Math.round(100 * confidence)}% sure`;
}

function placeCard(word) {
  const box = word.getBoundingClientRect();
  const [above, below] = [box.top - 14, innerHeight - box.bottom - 14];
  card.style.maxHeight = "";
  const goesBelow = card.offsetHeight <= below || below >= above;
  card.style.maxHeight = `${Math.max(goesBelow ? below : above, 120)}px`;
  card.style.top = `${scrollY + (goesBelow ? box.bottom + 6 : box.top - card.offsetHeight - 6)}px`;
  const rightmost = document.documentElement.clientWidth - card.offsetWidth - 8;
  card.style.left = `${Math.max(8, Math.min(box.left - 16, rightmost))}px`;
}

function hideCard() {
  clearTimeout(reading.timer);
  if (card.contains(document.activeElement)) reading.word?.focus({ preventScroll: true });
  reading.word?.removeAttribute("aria-expanded");
  Object.assign(reading, { word: null, isHeld: false });
  card.hidden = true;
}

async function showCard(word, isHeld) {
  if (reading.word !== word) hideCard();
  clearTimeout(reading.timer);
  reading.isHeld = isHeld;
  card.hidden = false; // on a phone this makes room to scroll the word above the card
  if (isHeld) word.scrollIntoView({ block: "nearest" });
  if (reading.word === word) return;
  reading.word = word;
  word.setAttribute("aria-expanded", "true");
  const content = document.createElement("div");
  card.replaceChildren(content);
  const filled = reading.fill(content, word);
  placeCard(word);
  await filled;
  tellConfidence(content, word);
  if (reading.word === word) placeCard(word);
}

// A text is one stop for the Tab key, and the arrow keys move within it.
function makeTabStop(word) {
  document.querySelector(".word[tabindex]")?.removeAttribute("tabindex");
  word?.setAttribute("tabindex", "0");
  word?.setAttribute("role", "button");
}

function goTo(word) {
  makeTabStop(word);
  word.focus({ preventScroll: true });
  return showCard(word, true);
}

function neighbour(word, key) {
  const isBack = key === "ArrowLeft" || key === "ArrowUp";
  const from = word.getClientRects()[0];
  let found = null;
  for (let next = word; (next = isBack ? next.previousElementSibling : next.nextElementSibling); ) {
    if (!next.matches(".word")) continue;
    if (key === "ArrowLeft" || key === "ArrowRight") return next;
    const box = next.getClientRects()[0];
    if (Math.abs(box.top - from.top) < 4) continue;
    if (found && Math.abs(box.top - found.getClientRects()[0].top) > 4) break;
    found = next;
    if (isBack ? box.left <= from.left : box.right >= from.left) break;
  }
  return found;
}

document.addEventListener("mouseover", ({ target }) => {
  if (reading.isHeld) return;
  clearTimeout(reading.timer);
  const word = target.closest(".word[data-synset]");
  if (word) reading.timer = setTimeout(showCard, 160, word, false);
  else if (!card.contains(target)) reading.timer = setTimeout(hideCard, 300);
});

document.addEventListener("click", ({ target }) => {
  if (card.contains(target)) reading.isHeld = true;
  else if (target.matches(".word") && getSelection().isCollapsed) goTo(target);
  else hideCard();
});

document.addEventListener("keyup", ({ key, target }) => {
  if (key !== "Tab") return;
  if (target.matches(".word")) showCard(target, true);
  else if (!card.contains(target)) hideCard();
});

document.addEventListener("keydown", async (event) => {
  const { key, target } = event;
  if (key === "Escape") return hideCard();
  if (!target.matches(".word") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (key.startsWith("Arrow")) {
    event.preventDefault();
    goTo(neighbour(target, key) ?? target);
  } else if (key === "Enter" || key === " ") {
    event.preventDefault();
    await showCard(target, true);
    card.focus({ preventScroll: true });
  }
});

card.addEventListener("toggle", () => reading.word && placeCard(reading.word), true);
makeTabStop(["#here", ".word[data-synset]", ".word"].map((kind) => document.querySelector(kind)).find(Boolean));
