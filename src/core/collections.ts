/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** An empty list or map is left out, as the API server does; otherwise Argo CD would see a difference. */
export function ifAny<Items extends object>(items: Items): Items | undefined {
  return Object.keys(items).length > 0 ? items : undefined;
}
