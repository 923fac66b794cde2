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
