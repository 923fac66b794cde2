// Loads the page itself, with the token. The token is kept where only this host and port can read it.

// A browser that blocks site data refuses both kinds of storage. The tab's name then stands in: it lasts from page
// to page, and the app's opener policy makes the browser drop it on the way to or from any other host or port.
try {
  localStorage.length + sessionStorage.length;
} catch {
  const MOST_CHARACTERS = 5e6; // as in real storage
  const items = new URLSearchParams(window.name);
  const standIn = {
    getItem: (key) => items.get(key),
    setItem(key, text) {
      if (text.length > MOST_CHARACTERS) throw new DOMException("Too large to keep", "QuotaExceededError");
      items.set(key, text);
      window.name = items;
    },
    removeItem(key) {
      items.delete(key);
      window.name = items;
    },
  };
  for (const kind of ["localStorage", "sessionStorage"]) Object.defineProperty(window, kind, { value: standIn });
}

{
  const address = new URL(location);
  const token = address.searchParams.get("token") ?? localStorage.getItem("token");
  if (address.searchParams.has("token")) {
    address.searchParams.delete("token");
    history.replaceState(null, "", address);
  }

  // It waits for the answer, so that the page is parsed, and its scripts are run, as any other page's.
  const request = new XMLHttpRequest();
  request.open("GET", address, false);
  request.setRequestHeader("accept", "text/html");
  request.setRequestHeader("authorization", `Bearer ${encodeURIComponent(token)}`);
  request.send();
  if (request.status !== 401) localStorage.setItem("token", token);
  const isPage = request.getResponseHeader("content-type")?.startsWith("text/html");
  document.write(isPage ? request.responseText : `<pre>${request.responseText.replaceAll("<", "&lt;")}</pre>`);

  addEventListener("click", async (event) => {
    if (!event.target.matches("a[download]:not([href^='blob:'], [href^='data:'])")) return;
    event.preventDefault();
    (await import("./common.js")).download(event.target);
  });
}
