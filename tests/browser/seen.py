"""What is on screen."""

from playwright.sync_api import expect

IS_COVERED = """(map) => {
    const tiles = layersOf(map).filter((l) => l.getElement?.()?.naturalWidth && l.getBounds);
    const corners = [map.getBounds().getNorthWest(), map.getBounds().getSouthEast()];
    return corners.every((corner) => tiles.some((tile) => tile.getBounds().contains(corner)));
}"""
"""Whether images lie under the whole of a map."""


def pins_in_view(page, count, scope=".kaleidr"):
    page.wait_for_function(
        """([count, scope]) => {
          const root = document.querySelector(scope);
          const frame = root?.querySelector(".leaflet-container")?.getBoundingClientRect();
          const pins = root?.querySelectorAll(".kal-pin:not(.kal-faded)") ?? [];
          const boxes = [...pins].map((pin) => pin.getBoundingClientRect());
          const across = (b) => b.left >= frame.left && b.right <= frame.right;
          const inside = (b) => across(b) && b.top >= frame.top && b.bottom <= frame.bottom;
          const apart = new Set(boxes.map((b) => `${Math.round(b.x / 8)},${Math.round(b.y / 8)}`));
          if (!root?.querySelector(".kal-names:not([hidden])")) return false; // the camera is moving
          return frame.width > 0 && boxes.length === count && boxes.every(inside) && apart.size === count;
        }""",
        arg=[count, scope],
    )


def answered(page, turns=1):
    expect(page.locator('.kal-entry[aria-busy="false"]')).to_have_count(turns)
    expect(page.get_by_role("button", name="Stop", exact=True)).to_have_count(0)


def click_dot(page, index=0):
    page.locator(".leaflet-container").last.scroll_into_view_if_needed()
    at = page.evaluate("index => maps.at(-1).latLngToContainerPoint(dots()[index].getLatLng())", index)
    page.locator(".leaflet-container").last.click(position=at)
