// Loads the page itself, with the token. The token is kept where only this host and port can read it.

{
  const address = new URL(location);
  const token = address.searchParams.get("token") ?? localStorage.token;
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
  if (request.status !== 401) localStorage.token = token;
  const isPage = request.getResponseHeader("content-type")?.startsWith("text/html");
  document.write(isPage ? request.responseText : `<pre>${request.responseText.replaceAll("<", "&lt;")}</pre>`);

  addEventListener("click", async (event) => {
    if (!event.target.matches("a[download]:not([href^='blob:'], [href^='data:'])")) return;
    event.preventDefault();
    (await import("./common.js")).download(event.target);
  });
}
