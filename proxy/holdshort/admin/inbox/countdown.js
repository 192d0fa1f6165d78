// Whole seconds, counted down from what the server said, so that this machine's time of day has no say.

/** `tick` is told the seconds left whenever they change, and lastly 0. */
export function countdown(tick) {
  let timer;

  function run(end) {
    const left = Math.max(end - performance.now(), 0);
    if (left) timer = setTimeout(run, left % 1000 || 1000, end);
    tick(Math.ceil(left / 1000));
  }

  return {
    set(seconds) {
      clearTimeout(timer);
      run(performance.now() + seconds * 1000);
    },
  };
}
