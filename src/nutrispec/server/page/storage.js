// Values that outlast a reload. A browser may forbid storage or run out of it, and the page then works without.

const keyOf = (name) => `nutrispec.${name}`;

function shelf(area) {
  return {
    get(name) {
      try {
        return JSON.parse(window[area].getItem(keyOf(name)));
      } catch {
        return null;
      }
    },
    // Whether it was kept. An older value never stays in the place of one that was not.
    set(name, value) {
      try {
        window[area].removeItem(keyOf(name));
        window[area].setItem(keyOf(name), JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const inBrowser = shelf("localStorage");
export const inTab = shelf("sessionStorage");

export function onChangeInOtherTab(name, action) {
  addEventListener("storage", ({ key, newValue }) => key === keyOf(name) && newValue !== null && action());
}
