/** The function, computing each answer once. Arguments count as the same when `keyOf` gives the same key. */
export function memo<A, R>(
  compute: (argument: A) => R,
  keyOf: (argument: A) => unknown = (same) => same,
): typeof compute {
  const answers = new Map<unknown, R>();
  return (argument) => {
    const key = keyOf(argument);
    if (!answers.has(key)) answers.set(key, compute(argument));
    return answers.get(key) as R;
  };
}

/** The same for objects, whose answers are forgotten with them. */
export function once<Key extends object, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, work(key));
    return known.get(key) as Value;
  };
}
