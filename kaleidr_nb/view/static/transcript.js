// The transcript: shows the HTML that the kernel made, and sends clicks back.

const SHELL = `
  <header class="kal-bar">
    <b class="kal-title"></b><span class="kal-badge"></span>
    <button class="kal-clear" data-act="clear">Clear</button>
  </header>
  <div class="kal-log" role="log" aria-label="Conversation" tabindex="0"></div>
  <div class="kal-undo">Cleared. <button class="kal-chip" data-act="undo">Undo</button></div>
  <details class="kal-samples" open><summary>Sample questions</summary><div class="kal-chips"></div></details>
  <div class="kal-hint" role="status"></div>
  <form class="kal-ask">
    <textarea rows="1" dir="auto" aria-label="Your question"></textarea>
    <button type="button" class="kal-stop" data-act="stop">Stop</button>
    <button class="kal-send">Ask</button>
  </form>
  <footer class="kal-cost"></footer>`;

// Changes only what differs, so that a selection, the focus and open folds outlive a paint.
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeName !== wanted.nodeName) return node.replaceWith(wanted);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (wanted.data.startsWith(node.data)) node.appendData(wanted.data.slice(node.length));
    else node.data = wanted.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === wanted.getAttribute(name)) continue;
    if (wanted.hasAttribute(name)) node.setAttribute(name, wanted.getAttribute(name));
    else node.removeAttribute(name);
  }
  const [have, want] = [[...node.childNodes], [...wanted.childNodes]];
  want.forEach((child, index) => (index < have.length ? morph(have[index], child) : node.append(child)));
  have.slice(want.length).forEach((child) => child.remove());
}

// In command mode the notebook would take the arrows and Enter, and "d d" would delete the cell.
function keepKeyFromNotebook(event) {
  event.target.toggleAttribute("data-lm-suppress-shortcuts", !event.ctrlKey && !event.metaKey);
}

function entryAt(model, position) {
  const template = document.createElement("template");
  let html = "";
  for (let index = 0, part; (part = model.get(`html_${position}_${index}`)); index++) html += part;
  template.innerHTML = html;
  return template.content.firstElementChild;
}

function render(model, el, mapBeside) {
  el.classList.add("kal-panel", "tex2jax_ignore", "mathjax_ignore");
  el.innerHTML = SHELL;
  const $ = (name) => el.querySelector(`.kal-${name}`);
  const [log, box] = [$("log"), el.querySelector("textarea")];
  const root = () => el.closest(".kaleidr");

  // Follow the stream only while the reader is at the bottom.
  let [following, lastTop] = [!model.get("controls").frozen, 0];
  const checkFollowing = () => {
    if (log.scrollHeight - log.scrollTop - log.clientHeight < 8) following ||= log.scrollTop > lastTop;
    else if (log.scrollTop < lastTop) following = false;
    lastTop = log.scrollTop;
  };
  const follow = () => {
    if (following) log.scrollTop = log.scrollHeight;
    lastTop = log.scrollTop;
  };
  log.addEventListener("scroll", checkFollowing);

  let shownControls;
  function showControls(controls) {
    shownControls = controls;
    const running = (controls.running ?? null) !== null;
    $("title").textContent = controls.title ?? "";
    $("badge").textContent = controls.badge ?? "";
    $("cost").innerHTML = controls.cost ?? "";
    $("clear").hidden = $("ask").hidden = !controls.chat;
    $("samples").hidden = !controls.chat || !controls.samples.length || controls.mustChoose;
    $("undo").hidden = !controls.canUndo;
    $("stop").hidden = !running;
    $("stop").dataset.turn = controls.running;
    $("stop").disabled = controls.blocked;
    $("hint").textContent = controls.chat && controls.blocked ? "A cell is waiting for this answer. To stop it, interrupt the kernel." : "";
    const hadFocus = $("ask").contains(document.activeElement);
    box.disabled = $("send").disabled = controls.mustChoose;
    if (hadFocus && controls.mustChoose) log.querySelector('[data-act="choose"]:enabled')?.focus({ preventScroll: true });
    box.placeholder = controls.mustChoose ? "Pick one of the choices above" : "Ask a question…";
    const chips = $("samples").lastElementChild;
    if (!chips.children.length) {
      for (const text of controls.samples ?? []) chips.appendChild(make("button", "kal-chip", text)).onclick = () => ask(text);
    }
  }

  function paint(positions) {
    checkFollowing();
    const [count, had] = [model.get("entries"), log.children.length];
    while (log.children.length > count) log.lastChild.remove();
    for (const position of positions) if (position < log.children.length) morph(log.children[position], entryAt(model, position));
    for (let position = log.children.length; position < count; position++) log.append(entryAt(model, position));
    if (!count !== !had) $("samples").open = !count;
    if (!count) following = true;
    if (model.get("controls") !== shownControls) showControls(model.get("controls"));
    follow();
  }

  function ask(text) {
    following = true;
    $("samples").open = false;
    model.send({ act: "ask", value: text });
  }

  $("ask").onsubmit = (event) => {
    event.preventDefault();
    if (box.value.trim()) ask(box.value.trim());
    box.value = "";
  };
  el.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    if (event.target.matches(".kal-place")) event.target.click();
    else if (event.target === box && event.key === "Enter" && !event.shiftKey && !event.isComposing) $("ask").requestSubmit();
    else return;
    event.preventDefault();
  });
  el.addEventListener("click", async (event) => {
    const target = event.target.closest("[data-act], [data-at]");
    if (!target) return;
    const { act, value, at, title } = target.dataset;
    if (at) return (await mapBeside(root()))?.goTo(title, ...at.split(",").map(Number), event.detail === 0);
    if (act === "choose" || act === "retry") {
      following = true;
      box.disabled = false;
      box.focus({ preventScroll: true }); // the button is about to go
    }
    model.send({ act, value, turn: Number(target.closest("[data-turn]")?.dataset.turn ?? -1) });
  });

  const onTouched = () => paint(model.get("touched")[1]);
  const onMessage = ({ reveal }) => {
    const entry = log.querySelector(`[data-turn="${reveal}"]`);
    if (!entry) return;
    log.scrollTop = entry.offsetTop - log.offsetTop;
    following = entry === log.lastChild;
  };
  model.on("change:touched", onTouched);
  model.on("msg:custom", onMessage);
  const sizes = new ResizeObserver(() => {
    root()?.addEventListener("keydown", keepKeyFromNotebook, true);
    mapBeside(root());
    follow();
  });
  sizes.observe(log);
  paint([]);
  return () => sizes.disconnect();
}

export default () => {
  let mapBeside;
  return {
    async initialize({ model }) {
      if (model.get("map")) mapBeside = await watchMap(model);
    },
    render: ({ model, el }) => render(model, el, mapBeside),
  };
};
