// What was typed, apart from the plan that it was typed over, so that it can be laid over another.

export const SECTIONS = ["parameters", "outcomes"];

const differing = (before, now) => Object.fromEntries(Object.entries(now).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])));
const byKey = (rows) => new Map(rows.map((row) => [row.key, row]));

// `earlier` changes are kept for rows that the form does not have at present, in case they come back.
export function changesOf(before, now, earlier = []) {
  const { parameters, outcomes, ...top } = differing(before, now);
  const changes = Object.keys(top).length ? [{ fields: top }] : [];
  for (const section of SECTIONS) {
    const [olds, rows] = [byKey(before[section]), byKey(now[section])];
    for (const [key, row] of rows) {
      const fields = olds.has(key) ? differing(olds.get(key), row) : row;
      if (Object.keys(fields).length) changes.push({ section, key, fields, added: !olds.has(key) });
    }
    for (const key of olds.keys()) if (!rows.has(key)) changes.push({ section, key, fields: {}, removed: true });
    changes.push(...earlier.filter((each) => each.section === section && !each.added && !olds.has(each.key)));
  }
  return changes;
}

export function withChanges(plan, changes) {
  const form = structuredClone(plan);
  for (const { section, key, fields, added, removed } of changes) {
    const row = section ? byKey(form[section]).get(key) : form;
    if (removed) form[section] = form[section].filter((each) => each !== row);
    else if (row) Object.assign(row, fields);
    else if (added) form[section].push(fields);
  }
  return form;
}

// For each row of `before` that `now` has under another name: its section, its old key and its new one.
// A campaign with no runs keeps no earlier names, so there a row is known by being otherwise alike.
export function renamesOf(before, now) {
  return SECTIONS.flatMap((section) => {
    const [olds, rows] = [byKey(before.form[section]), byKey(now.form[section])];
    const claims = (row, old) => now.was[row.key]?.includes(old.key) && !before.was?.[row.key]?.includes(old.key);
    const added = new Set([...rows.values()].filter(({ key }) => !olds.has(key)));
    const isAlike = (row, old) => !rows.has(old.key) && Object.keys(differing(old, row)).every((name) => ["key", "name"].includes(name));
    return [...olds.values()].flatMap((old) => {
      const row = [...rows.values()].find((each) => claims(each, old)) ?? [...added].find((each) => isAlike(each, old));
      added.delete(row);
      return row ? [{ section, from: old.key, to: row.key }] : [];
    });
  });
}

// The changes, as they apply to the rows under their new names.
export function withRenames(changes, renames) {
  const today = (section, key) => renames.find((each) => each.section === section && each.from === key)?.to ?? key;
  const withParts = (mixture) => ({ ...mixture, parts: mixture.parts.split("\n").map((key) => today("parameters", key)).join("\n") });
  return changes.map((change) => {
    const { identity, ...fields } = change.fields;
    if (fields.mixtures) return { fields: { ...fields, mixtures: fields.mixtures.map(withParts) } };
    const key = today(change.section, change.key);
    return key === change.key ? change : { ...change, key, fields }; // what it is to the stored runs is asked anew
  });
}
