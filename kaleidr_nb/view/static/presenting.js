// The controls for showing the widget to a room: full screen, the divider, and copying an answer.

const SHARES = { least: 0.25, most: 0.8, step: 0.05 }; // of the widget's width that the map may have
const COPIED_MS = 1500;

function offerFullScreen(button, root, signal) {
  const isFull = () => Boolean(root()?.matches(":fullscreen"));
  const label = () => (button.title = button.ariaLabel = isFull() ? "Leave full screen" : "Full screen");
  button.hidden = !document.fullscreenEnabled; // as on an iPhone, or in a frame that forbids it
  button.onclick = () => (isFull() ? document.exitFullscreen() : root().requestFullscreen());
  document.addEventListener("fullscreenchange", label, { signal });
  label();
}

// Returns what to call when the panel's width has changed.
function offerDivider(divider, root) {
  const share = () => 1 - divider.parentElement.offsetWidth / root().clientWidth;
  const isMirrored = () => getComputedStyle(root()).direction === "rtl";
  const setShare = (wanted) => {
    root().classList.add("kal-divided");
    root().style.setProperty("--kal-share", Math.min(Math.max(wanted, SHARES.least), SHARES.most));
  };
  const reset = () => root().classList.remove("kal-divided");
  divider.onpointerdown = ({ pointerId, button }) => button === 0 && void divider.setPointerCapture(pointerId);
  divider.onpointermove = ({ pointerId, clientX }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    const { left, right, width } = root().getBoundingClientRect();
    setShare((isMirrored() ? right - clientX : clientX - left) / width);
  };
  divider.ondblclick = reset;
  divider.onkeydown = (event) => {
    const step = isMirrored() ? -SHARES.step : SHARES.step;
    const wanted = { ArrowLeft: share() - step, ArrowRight: share() + step, Home: SHARES.least, End: SHARES.most }[event.key];
    if (wanted !== undefined) setShare(wanted);
    else if (event.key === "Enter") reset();
    else return;
    event.preventDefault();
  };
  return () => root()?.clientWidth && (divider.ariaValueNow = Math.round(100 * share()));
}

// A page that is served over plain http from another machine has no `navigator.clipboard`.
function copyTheOldWay(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener("copy", fill, true);
  const isCopied = document.execCommand("copy");
  window.removeEventListener("copy", fill, true);
  return isCopied;
}

async function copyAnswer(button) {
  const { markdown } = button.dataset;
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(markdown);
  } catch {
    isCopied = copyTheOldWay(markdown);
  }
  button.textContent = isCopied ? "Copied" : "The browser refused";
  setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
}
