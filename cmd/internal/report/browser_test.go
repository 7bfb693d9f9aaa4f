package report

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// user plays the part of a reader, and leaves what it saw in the page.
const user = `<script>
const seen = [], figure = document.querySelector(".run:not([hidden]) figure"), svg = figure.querySelector("svg");
const candles = () => [...svg.querySelectorAll("path.candles")].map(p => p.getAttribute("d")).join("").split("z").length - 1;
const look = () => seen.push([figure.querySelector("select").selectedOptions[0].text.slice(-10), candles(), svg.querySelectorAll("path.mark").length].join(" "));
const pointer = (type, part) => svg.dispatchEvent(new PointerEvent(type, {pointerId: 1, clientX: svg.getBoundingClientRect().left + part * (svg.clientWidth - 76)}));
look();
pointer("pointermove", 31 / 127);
seen.push(figure.querySelector("output b").textContent, figure.querySelector("output .mark").textContent.slice(0, 39));
pointer("pointerdown", 0.5 / 127), pointer("pointerup", 40.5 / 127);
look();
figure.querySelector("button").click();
figure.querySelector("select").selectedIndex = 1;
figure.querySelector("select").dispatchEvent(new Event("change"));
look();
seen.push([...svg.querySelectorAll("text")].some(t => t.textContent === "10:00"), document.images.length, document.title, /NaN|undefined/.test(document.querySelector("main").innerHTML));
document.body.append(Object.assign(document.createElement("pre"), {id: "seen", textContent: seen.join("\n")}));
</script>`

func TestThePageWorksInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "report.html")
	text := pageOf(t, runOf(t, walk(t, 3, "X"), 1), failing(t))
	must(t, os.WriteFile(path, []byte(strings.Replace(text, "</body>", user+"</body>", 1)), 0o666))
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--window-size=1400,900", "--timeout=60000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which Chromium does not start as root
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "file://"+path)...).Output()
	must(t, err)
	seen := regexp.MustCompile(`(?s)<pre id="seen">(.*?)</pre>`).FindSubmatch(dom)
	if seen == nil {
		t.Fatal("the page's script failed")
	}
	const want = `(2 differ) 120 2
2024-03-04 10:00:00.000-05:00
changed; high: expected 7, got </script
(2 differ) 40 1
ACME 120 0
true
0
2 scenarios · tickreplay
false`
	if got := html.UnescapeString(string(seen[1])); got != want {
		t.Errorf("the reader saw:\n%s\nwant:\n%s", got, want)
	}
}
