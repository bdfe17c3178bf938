// What the user has chosen is kept after the # of the address, so that it outlasts a reload and can be shared.

const choices = () => new URLSearchParams(location.hash.slice(1));

export const chosen = (name) => choices().get(name) ?? "";

export function choose(changes) {
  const all = choices();
  for (const [name, value] of Object.entries(changes)) value ? all.set(name, value) : all.delete(name);
  history.replaceState(null, "", String(all) ? `#${all}` : location.pathname + location.search);
}
