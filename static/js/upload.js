// Adds dropping and a progress bar to a form that also works without them.
(() => {
  const form = document.getElementById("upload");
  if (!form) return;
  const words = form.dataset;
  const input = form.elements.file;
  const drop = form.querySelector(".drop");
  const problems = document.getElementById("upload-problems");
  const progress = document.getElementById("upload-progress");
  const [bar, status] = progress.children;
  const WHOLE_BYTES = 8 << 20;

  function setBusy(isBusy) {
    progress.hidden = !isBusy;
    for (const button of form.querySelectorAll("button")) button.disabled = isBusy;
  }

  function report(messages) {
    const notice = (textContent) => Object.assign(document.createElement("p"), { className: "notice error", textContent });
    problems.replaceChildren(...messages.map(notice));
    problems.scrollIntoView({ block: "nearest" });
  }

  function fail(messages) {
    setBusy(false);
    report(messages);
  }

  // The question is the server's own HTML, with a box that goes with the next sending.
  function ask(question) {
    setBusy(false);
    problems.innerHTML = question;
    problems.scrollIntoView({ block: "nearest" });
  }

  function answered(answer, code) {
    if (answer?.location) return location.assign(answer.location);
    if (answer?.question) return ask(answer.question);
    if (answer?.problems) return fail(answer.problems);
    if (code === 413) return fail([words.tooLarge]);
    if (code === 404) return fail([words.gone]);
    // A 200 that is no JSON is the sign-in page, and a 403 an expired form.
    fail([[200, 403].includes(code) ? words.signedOut : words.noAnswer]);
  }

  function send(body) {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => (bar.value = total ? loaded / total : 0);
    request.upload.onload = () => (status.textContent = words.storing);
    request.onload = () => answered(request.response, request.status);
    request.onerror = request.onabort = () => fail([words.noNetwork]);
    request.send(body);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [file] = input.files;
    if (file.size > Number(words.mostBytes)) return fail([words.tooLarge]);
    const body = new FormData(form);
    if (event.submitter?.name) body.set(event.submitter.name, event.submitter.value);
    problems.replaceChildren();
    bar.value = 0;
    status.textContent = words.sending;
    setBusy(true);
    if (words.chunksUrl && file.size > WHOLE_BYTES) {
      try {
        body.set("upload", await sendInChunks(words.chunksUrl, body.get("csrfmiddlewaretoken"), file, (share) => (bar.value = share)));
      } catch (refusal) {
        return refusal.status ? answered(refusal, refusal.status) : fail([words.noNetwork]);
      }
      body.delete("file");
    }
    send(body);
  });

  // The whole page takes the drop: a near miss would otherwise open the file and lose the form.
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    drop.classList.add("over");
  });
  document.addEventListener("dragleave", () => drop.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    drop.classList.remove("over");
    const { files, items } = event.dataTransfer;
    if (files.length !== 1 || items[0].webkitGetAsEntry()?.isDirectory) return report([words.oneFile]);
    input.files = files;
    problems.replaceChildren();
  });

  // The Back button may bring the page back as it was left.
  addEventListener("pageshow", (event) => event.persisted && setBusy(false));
})();
