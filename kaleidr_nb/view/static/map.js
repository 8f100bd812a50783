// What the transcript and the map's own scripts share.

function make(tag, className, text) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (text !== undefined) node.textContent = text;
  return node;
}

// Returns a function from a widget's root element to its MapSide, which the map's scripts leave there.
// Calling it also tells that MapSide which transcript it stands beside.
async function watchMap(panel) {
  return (root) => root && Object.assign(root, { kalPanel: panel }).kalSide;
}
