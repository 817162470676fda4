// Shortens the names of functions. Their ends say most, so packages and scopes are the first to go.

const ELLIPSIS = "…";
const LEAST_SCOPE_LETTERS = 3;

/**
 * A name without its package, or without its parameters, template arguments and outer scopes.
 * @param {string} name
 */
function shortName(name) {
  const [parameters, javaPackage] = [/^([\w$.]+)\([^()]*\)$/, /^(?:[a-z_]\w*\.)+(?=[A-Z][^.\s]*\.\S)/];
  if (!name.includes("::")) return name.replace(parameters, "$1").replace(javaPackage, "");
  if (/^[<[]/.test(name)) return name;
  // The brackets in an operator's name have no partners.
  const operator = /::operator(?:\(\)|[^\w(][^(]*)/.exec(name);
  let text = operator ? name.slice(0, operator.index) : name;
  for (let before = ""; before !== text;) {
    before = text;
    text = text.replace(/<[^<>()]*>|\([^<>()]*\)( const$)?/g, "");
  }
  const scopes = `${text}${operator?.[0] ?? ""}`.split("::").filter((scope) => scope);
  return scopes.slice(-2).join("::") || name;
}

/**
 * The most letters, up to a limit, that pass a test which fewer would pass too.
 * @param {number} limit
 * @param {(letters: number) => boolean} fits
 */
function mostLetters(limit, fits) {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/**
 * As much of a function's short name as there is room for.
 * @param {CanvasRenderingContext2D} context which has the font
 * @param {string} name
 * @param {number} room in pixels
 */
function fitName(context, name, room) {
  const fits = (/** @type {string} */ text) => context.measureText(text).width <= room;
  const whole = shortName(name);
  if (fits(whole)) return whole;
  const [scoped, separator, own] = /(\.|::)([^.:\s]+)$/.exec(/^\[|\s/.test(whole) ? "" : whole) ?? ["", "", whole];
  const ending = (/** @type {number} */ letters) => ELLIPSIS + whole.slice(-letters);
  const kept = scoped ? mostLetters(whole.length, (letters) => fits(ending(letters))) : 0;
  if (kept >= own.length + separator.length + LEAST_SCOPE_LETTERS) return ending(kept);
  if (fits(own)) return own;
  const beginning = (/** @type {number} */ letters) => own.slice(0, letters).replace(/[\ud800-\udbff]$/, "");
  const letters = mostLetters(Math.min(own.length, Math.ceil(room)), (count) => fits(beginning(count) + ELLIPSIS));
  return letters ? beginning(letters) + ELLIPSIS : "";
}

/**
 * The file and line of a function that has no name to tell it from others; "" for any other.
 * @param {Model} model
 * @param {number} func
 */
function placeIfAnonymous(model, func) {
  return /^(\(anonymous\)|<\w+>)$/.test(model.name(func)) ? baseName(model.place(func)) : "";
}

/**
 * As `fitName`, but an anonymous function is told by its place.
 * @param {CanvasRenderingContext2D} context
 * @param {Model} model
 * @param {number} func
 * @param {number} room
 */
function fitFunction(context, model, func, room) {
  const place = placeIfAnonymous(model, func);
  const forms = place ? [`${model.name(func)} ${place}`, place] : [];
  return forms.find((form) => context.measureText(form).width <= room) ?? fitName(context, model.name(func), room);
}

/**
 * For an element of the class "name", whose width is not known. Its style cuts the scope first, and from the left.
 * @param {Weights} weights
 * @param {number} func
 * @param {string} place
 */
function nameParts(weights, func, place = placeIfAnonymous(weights.model, func)) {
  const [, scope, own] = /^([^\s[]*(?:\.|::)(?=.)|)(.*)$/s.exec(shortName(weights.model.name(func))) ?? [];
  return [
    swatch(weights.kind(func)),
    element("span", { class: "scope" }, element("bdi", { dir: "ltr" }, scope)),
    element("span", {}, own),
    element("span", { class: "hint" }, place && `\u00a0${place}`),
  ];
}
