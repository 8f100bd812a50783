// Keeps the keys and the focus in the widget. To the notebook around it Ctrl+Z undoes the cell's code,
// Shift+Enter runs the cell again, and "d d" deletes it.

// Saving, the command palette and function keys. `keyCode` names the same key in a Cyrillic or Greek layout.
function isNotebookKey({ key, keyCode, ctrlKey, metaKey, altKey, shiftKey }) {
  const letters = (ctrlKey || metaKey) && !altKey ? (shiftKey ? "SCP" : "S") : "";
  return letters.includes(String.fromCharCode(keyCode)) || /^F\d/.test(key);
}

function keepKey(event) {
  // Leaflet listens on the document, so the map's keys must get there. The attribute hides them from Jupyter.
  const isForMap = event.target.matches(".leaflet-container") && /^(Arrow|Escape|[-+=_])/.test(event.key);
  event.target.toggleAttribute("data-lm-suppress-shortcuts", isForMap);
  if (!isForMap && !isNotebookKey(event)) event.stopPropagation();
}

function pressOnce(event) {
  const { key, target, repeat } = event;
  if ((key !== "Enter" && key !== " ") || !target.matches("button, a, summary, .leaflet-marker-icon")) return;
  if (repeat) return event.preventDefault(); // a held key presses once
  if (target.matches(".kal-place")) target.click();
  else if (key === " " && target.matches(".leaflet-marker-icon")) {
    target.dispatchEvent(new KeyboardEvent("keypress", { key: "Enter", keyCode: 13, bubbles: true }));
  } else return;
  event.preventDefault();
}

// When what has the focus goes, the focus moves to the map or to `home()`, and never to something that bills.
function keepFocus(root, home, signal) {
  let focused, map;
  const check = () => {
    const isGone = !focused.isConnected || focused.closest(":disabled, [hidden], details:not([open]) > :not(summary)");
    if (isGone && [focused, document.body].includes(document.activeElement)) (map ?? home()).focus({ preventScroll: true });
    if (!root.contains(document.activeElement)) changes.disconnect();
  };
  const changes = new MutationObserver(check);
  root.addEventListener("focusin", ({ target }) => {
    [focused, map] = [target, target.closest(".leaflet-container")];
    changes.observe(root, { subtree: true, childList: true, attributeFilter: ["disabled", "hidden", "open"] });
  }, { signal });
  // The user has left, unless the browser is taking the focus from something that `check` is about to find gone.
  root.addEventListener("focusout", () => setTimeout(() => root.contains(document.activeElement) || changes.disconnect()), { signal });
}

// The browser has one undo history for the page, so Ctrl+Z would run on from the box into a cell's code.
function keepUndo(root, event) {
  if (!event.inputType.startsWith("history") || !root.contains(document.activeElement) || root.contains(event.target)) return;
  event.preventDefault();
  event.stopPropagation();
}

function keepKeyboard(root, home, signal) {
  root.addEventListener("keydown", pressOnce, { signal });
  root.addEventListener("keydown", keepKey, { signal });
  window.addEventListener("beforeinput", (event) => keepUndo(root, event), { capture: true, signal });
  keepFocus(root, home, signal);
}
