// The browser's side of the map: popups, the held camera and layer toggles.
// None of it needs the kernel, so it works while a cell blocks and in an exported page.

function make(tag, className, text) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (text !== undefined) node.textContent = text;
  return node;
}

const popupOf = (layer) => (layer.feature ? layer.feature.properties : layer.options.kaleidr);

class MapSide {
  constructor(view, panel) {
    this.map = view.obj;
    this.model = view.model;
    this.panel = panel;
    this.sources = new Set();
    this.released = null; // the serial of the framing that the user has moved away from
    this.open = null;

    this.map.eachLayer((layer) => this.adopt(layer));
    this.map.on("layeradd", ({ layer }) => this.adopt(layer));
    this.map.on("layerremove", ({ layer }) => this.drop(layer));
    this.map.on("popupclose", ({ popup }) => this.open?.popup === popup && (this.open = null));
    this.map.on("moveend", () => this.report());
    this.map.on("dragstart boxzoomstart dblclick autopanstart", () => this.release());
    const container = this.map.getContainer();
    container.addEventListener("keydown", (e) => /^(Arrow|[-+=_])/.test(e.key) && this.release(), true);
    container.addEventListener("click", (e) => e.target.closest(".leaflet-control-zoom") && this.release(), true);
    container.addEventListener("wheel", () => this.map.scrollWheelZoom.enabled() && this.release(), { passive: true });
    container.addEventListener("touchstart", (e) => e.touches.length > 1 && this.release(), { passive: true });
    container.setAttribute("aria-label", "Map");

    // After ipyleaflet has applied the kernel's guess, which comes in the same message.
    view.listenTo(this.model, "change:framing", () => queueMicrotask(() => this.hold()));
    view.listenTo(this.model, "change:toggles", () => this.showToggles());
    panel.on("change:entries", () => this.closeLoosePopup());
    this.toggles = view.el.appendChild(make("div", "kal-toggles"));
    this.showToggles();
    const sizes = new ResizeObserver(() => this.resized());
    sizes.observe(container);
    view.once("remove", () => sizes.disconnect());
  }

  get visible() {
    return this.map.getContainer().clientWidth > 0 && this.map.getContainer().clientHeight > 0;
  }

  resized() {
    if (!this.visible) return;
    this.map.invalidateSize({ animate: false });
    this.hold();
    this.report();
  }

  hold() {
    const framing = this.model.get("framing");
    if (!framing || framing.serial === this.released || !this.visible) return;
    const { x, y } = this.map.getSize();
    const [top, right, bottom, left] = framing.padding;
    const across = Math.min(1, (framing.mostPadding * x) / (left + right));
    const down = Math.min(1, (framing.mostPadding * y) / (top + bottom));
    this.map.stop().fitBounds(framing.bounds, {
      paddingTopLeft: [left * across, top * down],
      paddingBottomRight: [right * across, bottom * down],
      maxZoom: framing.maxZoom,
      animate: false,
    });
  }

  release() {
    this.released = this.model.get("framing")?.serial;
  }

  report() {
    clearTimeout(this.reporting);
    this.reporting = setTimeout(() => {
      if (!this.visible || this.panel.get("controls").frozen) return;
      const serial = this.model.get("framing")?.serial ?? null;
      const [{ lat, lng }, { x, y }] = [this.map.getCenter(), this.map.getSize()];
      // ipywidgets may still hold an older view back for a busy kernel. This replaces it.
      this.model.save({ center: this.model.get("center"), zoom: this.model.get("zoom") }, { patch: true });
      const moved = serial === this.released;
      this.panel.send({ act: "view", center: [lat, lng], zoom: this.map.getZoom(), width: x, height: y, serial, moved });
    }, 30);
  }

  adopt(layer) {
    if (!layer.options?.kaleidr || layer.feature || this.sources.has(layer)) return;
    this.sources.add(layer);
    layer.on("click", (e) => this.showPopup(e.propagatedFrom ?? layer));
    layer.on("keypress", (e) => e.originalEvent.key === "Enter" && this.showPopup(layer, true));
    this.recheckPopup();
  }

  drop(layer) {
    if (this.sources.delete(layer)) this.recheckPopup();
    if (layer.getLatLngs) this.closeLoosePopup();
  }

  // A step of a route has no layer whose going would close its popup.
  closeLoosePopup() {
    if (this.open && !this.open.layer) this.map.closePopup();
  }

  // A pin that gains details is a new layer, and an open popup follows it or closes with it.
  recheckPopup() {
    clearTimeout(this.rechecking);
    this.rechecking = setTimeout(() => {
      if (!this.open?.layer || this.map.hasLayer(this.open.layer)) return;
      const { popup, layer } = this.open;
      this.open.layer = this.find(popupOf(layer).title, layer.getLatLng().lat);
      if (this.open.layer) popup.setContent(this.content(popupOf(this.open.layer), layer.getLatLng().lat));
      else this.map.closePopup(popup);
    }, 50);
  }

  find(title, lat) {
    const all = [...this.sources].flatMap((source) => source.getLayers?.() ?? [source]);
    const found = all.filter((layer) => layer.getLatLng().lat === lat && popupOf(layer).title === title);
    return found.find((layer) => popupOf(layer).more) ?? found[0];
  }

  goTo(title, lat, lng, focus) {
    const layer = this.find(title, lat);
    const at = layer?.getLatLng() ?? { lat, lng: lng + 360 * Math.round((this.map.getCenter().lng - lng) / 360) };
    this.release();
    this.map.panTo(at, { animate: false });
    if (layer) this.showPopup(layer, focus);
    else this.popupAt(at, { title }, null, 0, focus);
  }

  showPopup(layer, focus) {
    const lift = layer.options.icon?.options.iconAnchor?.[1] ?? 6;
    this.popupAt(layer.getLatLng(), popupOf(layer), layer, lift, focus);
  }

  popupAt(at, details, layer, lift, focus) {
    const content = this.content(details, at.lat);
    const cameFrom = document.activeElement;
    this.map.once("popupopen", ({ popup }) => (this.open = { popup, layer }));
    this.map.openPopup(content, at, { offset: [0, 7 - lift], minWidth: 150, maxWidth: 280, maxHeight: 280 });
    if (!focus) return;
    content.focus({ preventScroll: true });
    this.open.popup.getElement().addEventListener("keydown", (e) => {
      if (e.key !== "Escape") return;
      this.map.closePopup();
      cameFrom.focus({ preventScroll: true });
    });
  }

  content({ title, note, rows, more }, lat) {
    const box = make("div", "kal-popup");
    Object.assign(box, { dir: "auto", tabIndex: -1, role: "dialog", ariaLabel: title });
    box.append(make("b", "", title));
    if (note) box.append(make("div", "kal-note", note));
    if (rows) box.appendChild(make("dl")).append(...Object.entries(rows).flatMap(([k, v]) => [make("dt", "", k), make("dd", "", v)]));
    if (more && this.panel.get("controls").chat) {
      const button = box.appendChild(make("button", "kal-chip", "More about this place"));
      button.append(make("small", "", " (billed once)"));
      button.onclick = () => this.panel.send({ act: "more", value: { title, lat } });
    }
    return box;
  }

  showToggles() {
    const focused = this.toggles.contains(document.activeElement) && document.activeElement.dataset.kind;
    this.toggles.replaceChildren();
    for (const { kind, label, on, problem } of this.panel.get("controls").frozen ? [] : this.model.get("toggles")) {
      const button = this.toggles.appendChild(make("button", "kal-chip", label));
      button.dataset.kind = kind;
      button.ariaPressed = on;
      button.onclick = () => this.panel.send({ act: "toggle", value: kind });
      if (kind === focused) button.focus({ preventScroll: true });
      if (problem) Object.assign(this.toggles.appendChild(make("div", "kal-problem", problem)), { role: "status" });
    }
  }
}

// Gives each view of the map its MapSide, now and as more appear. Returns a way to find one.
async function watchMap(panel) {
  const model = await panel.widget_manager.get_model(panel.get("map").replace("IPY_MODEL_", ""));
  const sides = new WeakMap();
  const attach = async () => {
    const views = (await Promise.all(Object.values(model.views ?? {}))).filter((view) => view.obj);
    for (const view of views) if (!sides.has(view.obj)) sides.set(view.obj, new MapSide(view, panel));
    return views;
  };
  model.on("change:left change:top", attach); // a new view reports its bounds
  return async (root) => sides.get((await attach()).find((view) => root?.contains(view.el))?.obj);
}
