// Our layers on one display of the map: gives pins their icons, scales them, and finds and hides them.

const detailsOf = (layer) => layer.feature?.properties ?? layer.options.kaleidr;
const isPin = (layer) => "pin" in detailsOf(layer) && !layer.feature;
const isFaded = (layer) => layer.options.look === "faded";
const turnsOf = (layer) => detailsOf(layer).asked?.map(([turn]) => turn) ?? [detailsOf(layer).turn];

// Drawn from the same style as the picture's pins.
function iconOf({ title, pin }, scale) {
  const body = make("div", pin.words.split(" ").map((word) => `kal-${word}`).join(" "));
  body.append(make("span", "", pin.glyph));
  Object.assign(body, { role: "img", ariaLabel: title });
  const scaled = (length) => length * pin.scale * scale;
  const px = (length) => `${scaled(length)}px`;
  const shadows = [pin.has_glow && `0 0 0 ${px(3.5)} ${pin.glow}`, pin.has_shadow && `0 ${px(1)} ${px(4)} #0006`];
  Object.assign(body.style, {
    [pin.has_tip ? "width" : "minWidth"]: px(pin.size[0]),
    height: px(pin.size[0]),
    border: `${px(pin.border)} ${pin.is_dashed ? "dashed" : "solid"} ${pin.border_color ?? pin.color}`,
    borderRadius: px(pin.corner_radius),
    borderBottomLeftRadius: px(pin.has_tip ? 2 : pin.corner_radius),
    fontSize: px(pin.glyph_size),
    color: pin.glyph_color ?? pin.color,
    background: pin.fill ?? pin.color,
    boxShadow: shadows.filter(Boolean).join(),
    opacity: pin.opacity,
  });
  return L.divIcon({ className: "kal-marker", html: body, iconSize: pin.size.map(scaled), iconAnchor: pin.anchor.map(scaled) });
}

// A pin in a crowd looks like a solid dot.
const AS_A_DOT = {
  words: "shrunk", glyph: "", glyph_size: 0, size: [14, 14], anchor: [7, 7], scale: 1, corner_radius: 7,
  border: 2, border_color: "#fff", fill: null, has_tip: false, has_glow: false, has_shadow: false,
};

class Marks {
  constructor(side) {
    Object.assign(this, { side, map: side.map, all: new Set(), only: null, shrunk: new Set(), owner: side.companion.get("owner") });
    this.map.eachLayer((layer) => this.adopt(layer));
    side.listen(this.map, "layeradd", ({ layer }) => this.adopt(layer));
    side.listen(this.map, "layerremove", ({ layer }) => this.all.delete(layer) && this.changed(layer));
    side.listen(side.view.model, "change:layers", () => this.watchGroups());
    this.watchGroups();
  }

  adopt(layer) {
    if (layer.options.owner !== this.owner || layer.getLayers) return;
    this.all.add(layer);
    if (layer.getLatLng && detailsOf(layer).title !== undefined && !layer.kalListens) {
      layer.kalListens = true;
      if (layer.feature) layer.off("mouseover"); // ipyleaflet's would undo the dot's size
      layer.on("click", () => this.side.popups.show(layer));
      layer.on("keypress", (e) => e.originalEvent.key === "Enter" && this.side.popups.show(layer, true));
      layer.on("mouseover", () => this.side.point(layer)).on("mouseout", () => this.side.point(null));
    }
    this.dress(layer);
    const element = isPin(layer) && layer.getElement();
    if (element) Object.assign(element, { onfocus: () => this.side.point(layer), onblur: () => this.side.point(null) });
    this.changed();
  }

  dress(layer) {
    const { scale } = this.side;
    const isShown = this.shows(layer);
    // A place that several questions found has the first one's colour, until another is shown alone.
    const { title, asked } = detailsOf(layer);
    const tint = asked?.find(([turn]) => turn === this.only)?.[2];
    const tinted = (color) => (tint && color === asked[0][2] ? tint : color);
    if (isPin(layer)) {
      const pin = this.pinOf(layer);
      const icon = iconOf({ title, pin: { ...pin, color: tinted(pin.color) } }, scale);
      return layer.setIcon(icon).getElement().classList.toggle("kal-hidden", !isShown);
    }
    if (scale === 1 && isShown && !tint && !layer.kalStyle) return;
    const { stroke, fill, weight, radius, interactive, color, fillColor } = layer.kalStyle ?? layer.options;
    layer.kalStyle = { stroke, fill, weight, radius, interactive, color, fillColor };
    const colors = { color: tinted(color), fillColor: tinted(fillColor) };
    layer.setStyle({ ...colors, stroke: isShown && stroke, fill: isShown && fill, interactive: isShown && interactive, weight: weight * scale });
    if (layer.options.look) layer.setRadius(radius * scale);
  }

  // A pin's style as it is drawn now.
  pinOf(layer) {
    const { title, pin } = detailsOf(layer);
    return pin.has_tip && this.shrunk.has(`${title},${layer.getLatLng().lat}`) ? { ...pin, ...AS_A_DOT } : pin;
  }

  // Each of `crowd` is a pin's title and latitude.
  shrink(crowd) {
    const shrunk = new Set(crowd.map(String));
    if (shrunk.size === this.shrunk.size && [...shrunk].every((key) => this.shrunk.has(key))) return;
    this.shrunk = shrunk;
    for (const layer of this.all) if (isPin(layer)) this.dress(layer);
  }

  dressAll() {
    this.all.forEach((layer) => this.dress(layer));
    this.changed();
  }

  shows(layer) {
    return this.only === null || turnsOf(layer).includes(this.only);
  }

  changed(gone) {
    this.index = null;
    this.side.refreshSoon(gone);
  }

  // The shown pins and dots, by where they stand. A pin, a badge and a faded dot do not hide each other.
  get spots() {
    if (this.index) return this.index.spots;
    this.index = { spots: new Map(), lats: new Map() };
    const file = (map, key, layer) => map.get(key)?.push(layer) ?? map.set(key, [layer]);
    for (const layer of this.all) {
      if (!layer.kalListens || !this.shows(layer)) continue;
      file(this.index.spots, this.spotOf(layer), layer);
      file(this.index.lats, layer.getLatLng().lat, layer);
    }
    return this.index.spots;
  }

  spotOf(layer) {
    const { lat, lng } = layer.getLatLng();
    const kind = isPin(layer) ? detailsOf(layer).pin.has_tip : `${isFaded(layer)} dot`;
    return `${Math.round(lat * 1e5)} ${Math.round(lng * 1e5)} ${kind}`;
  }

  // The marks at this one's spot, one for each name.
  stackAt(layer) {
    const stack = this.spots.get(this.spotOf(layer)) ?? [layer];
    return [...new Map(stack.map((other) => [detailsOf(other).title, other])).values()];
  }

  // A place comes before a route's stop of the same name, and the current answer's before a faded one.
  find(title, lat, lng) {
    const isThere = (layer) => lng === undefined || Math.cos(((layer.getLatLng().lng - lng) * Math.PI) / 180) > 1 - 1e-15;
    const found = (this.spots && this.index.lats.get(lat))?.filter((layer) => detailsOf(layer).title === title && isThere(layer));
    const rank = (layer) => 2 * !isFaded(layer) + Boolean(detailsOf(layer).more || detailsOf(layer).pin?.has_tip);
    return found?.sort((a, b) => rank(b) - rank(a))[0];
  }

  get bounds() {
    const bounds = L.latLngBounds([]);
    for (const layer of this.all) if (this.shows(layer) && (this.only || !isFaded(layer))) bounds.extend(layer.getBounds?.() ?? layer.getLatLng());
    return bounds;
  }

  // A group that the user has unticked in a layers control comes back with the next thing drawn in it.
  async watchGroups() {
    await null; // ipyleaflet lists the new views in its own listener
    this.groups = (await Promise.all(this.side.view.layer_views.views)).filter((view) => view.model.get("owner") === this.owner);
    for (const view of this.groups.filter((view) => !view.kalListens)) {
      view.kalListens = true;
      view.listenTo(view.model, "change:layers", () => this.restore([view]));
    }
  }

  restore(groups = this.groups ?? []) {
    for (const view of groups) if (this.side.view.model.get("layers").includes(view.model)) this.map.addLayer(view.obj);
  }
}
