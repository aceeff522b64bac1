// Counts down from the server's figure, so a wrong clock on this machine cannot mislead.
for (const timer of document.querySelectorAll("[data-seconds-left]")) {
  const asked = Date.now() - performance.now();
  const ends = asked + 1000 * Number(timer.dataset.secondsLeft);
  const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");
  const show = () => {
    const left = Math.ceil((ends - Date.now()) / 1000);
    const days = Math.floor(left / 86400);
    const clock = [(left / 3600) % 24, (left / 60) % 60, left % 60].map(twoDigits).join(":");
    timer.textContent = left < 0 ? timer.dataset.over : days ? `${days} ${timer.dataset.days} ${clock}` : clock;
  };
  show();
  setInterval(show, 1000);
}
