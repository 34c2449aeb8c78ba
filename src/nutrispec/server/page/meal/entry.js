// One entry of a meal, as plain values that can be stored: its edits, and the items that POST /meal takes for it.
//
//   foods       [{ name, share, box, alternatives, amount }]; a typed food is a plate of one
//   amount      { count, unit } of them all, or, if `separately`, each food has its own
//   estimate    the photo's own nutrients per 100 g, until a food or a share is changed
//   question    { text, options, about }, with `about` a place in `foods`, until it is answered
//   photo       { name, picture, problem, passing, guesses }; with no foods and no problem it is on its way
//   scan        { model, predictions }

export const SHARE_STEP = 0.05;

// "2 slices" is parted into its count and its unit, so that a new count still means slices.
function amountOf(text = "") {
  const [, count, unit] = text.match(/^([\d.,/ ]*\d) ?(\p{L}[\p{L} ]*)$/u) ?? [text, text, "g"];
  return { count, unit };
}

const foodOf = (name, share) => ({ name, share, box: null, alternatives: [], amount: amountOf() });

const blank = () => ({ foods: [], amount: amountOf(), separately: false, estimate: null, question: null });

export const photoEntry = (name) => ({ ...blank(), photo: { name, picture: null, problem: "", guesses: [] } });

export const scanEntry = (scan) => ({ ...blank(), scan });

export function foodEntry(choice) {
  const entry = blank();
  addFood(entry, choice);
  return entry;
}

export const isAwaited = (entry) => Boolean(entry.photo) && !entry.foods.length && !entry.photo.problem;

export function takePhotoResult(entry, row) {
  if (!row.accepted) {
    Object.assign(entry.photo, { problem: row.reason, passing: false, guesses: row.alternatives });
    return;
  }
  entry.foods = row.items.map(({ food, share, box, alternatives }) => ({ ...foodOf(food, share), box, alternatives }));
  entry.question = row.question && { text: row.question.text, options: row.question.options, about: row.question.item };
  const nutrients = Object.keys(row).filter((name) => `${name}_low` in row);
  const columns = nutrients.flatMap((name) => [name, `${name}_low`, `${name}_high`]);
  entry.estimate = { name: row.food, cells: Object.fromEntries(columns.map((column) => [column, row[column]])) };
}

// Gives one food this share. The others keep their proportions, and share the rest.
export function setShare(entry, food, share) {
  const others = entry.foods.filter((other) => other !== food);
  const before = others.reduce((sum, other) => sum + other.share, 0);
  for (const other of others) other.share *= (1 - share) / before;
  food.share = share;
  entry.estimate = null;
}

// The second argument is a food from the search, with any amount that was typed among its words.
export function addFood(entry, { food: name, amount }) {
  const food = foodOf(name, 0);
  if (entry.foods.length === 1 && !entry.separately) entry.foods[0].amount = { ...entry.amount };
  entry.foods.push(food);
  setShare(entry, food, 1 / entry.foods.length);
  takeAmount(entry, food, amount);
}

export function renameFood(entry, food, { food: name, amount }) {
  food.alternatives = [food.name, ...food.alternatives].filter((other) => other !== name);
  food.name = name;
  entry.estimate = null;
  if (entry.foods[entry.question?.about] === food) entry.question = null;
  takeAmount(entry, food, amount);
}

// An amount for one food among several means that each is given its own.
function takeAmount(entry, food, amount) {
  if (!amount) return;
  food.amount = amountOf(amount);
  if (entry.foods.length > 1) entry.separately = true;
  if (!entry.separately) entry.amount = amountOf(amount);
}

export function removeFood(entry, food) {
  const at = entry.foods.indexOf(food);
  setShare(entry, food, 0);
  entry.foods.splice(at, 1);
  if (entry.question?.about === at) entry.question = null;
  else if (entry.question?.about > at) entry.question.about -= 1;
}

// A count that holds words, such as "2 slices", needs no unit.
export const hasOwnUnit = ({ count }) => /\p{L}/u.test(count);

// The text goes as it was typed, since the server reads commas and fractions.
function amountText(amount) {
  const count = amount.count.trim();
  return count && !hasOwnUnit(amount) ? `${count} ${amount.unit}` : count;
}

// The parts that each have an amount. `item` says what the part is, and is null while that is open.
export function partsOf(entry) {
  const { foods, estimate, question, scan } = entry;
  const part = (item, amount) => ({ item, amount: amountText(amount) });
  const plate = foods.map(({ name, share }) => ({ food: name, share }));
  if (scan) return [part({ item: scan.predictions[0].id, ...scan }, entry.amount)];
  if (!foods.length) return [part(null, entry.amount)];
  if (entry.separately) {
    return foods.map((food, at) => part(question?.about === at ? null : { food: food.name }, food.amount));
  }
  if (estimate)
    return [part({ food: estimate.name, per_100_g: estimate.cells, plate: question ? [] : plate }, entry.amount)];
  if (question) return [part(null, entry.amount)];
  return [part(foods.length > 1 ? { plate } : { food: foods[0].name }, entry.amount)];
}
