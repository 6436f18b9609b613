"""Measure `mutatis serve` with a real model and the IT memory, over HTTP on loopback.

python benchmarks/serve.py DATA [--parts terms throughput overload] [translate's options]
"""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

QUEUE = 32
# A term's new wording, the pair that a reviewer corrects, the similar sentence sent next, and a
# pattern for what sets that one apart, without which a mere copy of the correction would count.
TERMS = [
    ("binder", "Der Ordner konnte nicht geöffnet werden.", "The binder could not be opened.",
     "Der Ordner konnte nicht gelöscht werden.", "delet|remov"),
    ("passcode", "Bitte geben Sie Ihr Passwort ein.", "Please enter your passcode.",
     "Bitte geben Sie Ihr neues Passwort ein.", "new"),
    ("bin", "Die Datei wurde in den Papierkorb verschoben.", "The file was moved to the bin.",
     "Die Nachricht wurde in den Papierkorb verschoben.", "message"),
    ("favorite", "Ein Lesezeichen für diese Seite hinzufügen", "Add a favorite for this page",
     "Ein Lesezeichen für dieses Dokument hinzufügen", "document"),
    ("blueprint", "Wählen Sie eine Vorlage aus der Liste.", "Select a blueprint from the list.",
     "Wählen Sie eine Vorlage für das neue Dokument.", "document"),
    ("member", "Der Benutzer hat keine Berechtigung.", "The member has no permission.",
     "Der Benutzer hat keine E-Mail-Adresse.", "mail"),
    ("ribbon", "Die Werkzeugleiste wird ausgeblendet.", "The ribbon is hidden.",
     "Die Werkzeugleiste wird oben angezeigt.", "top|above"),
    ("pane", "Schließt das aktuelle Fenster.", "Closes the current pane.",
     "Maximiert das aktuelle Fenster.", "maximi"),
    ("profile", "Das Konto wurde erfolgreich erstellt.", "The profile was created successfully.",
     "Das Konto wurde erfolgreich entfernt.", "remov|delet"),
    ("enclosure", "Der Anhang ist zu groß.", "The enclosure is too large.",
     "Der Anhang ist beschädigt.", "corrupt|damag|broken"),
    ("typeface", "Hier können Sie die Schriftart ändern.", "Here you can change the typeface.",
     "Hier können Sie die Schriftart auswählen.", "choose|select|pick"),
    ("host", "Die Verbindung zum Server wurde getrennt.", "The connection to the host was closed.",
     "Die Verbindung zum Server ist fehlgeschlagen.", "fail"),
    ("ticket", "Diese Aufgabe ist bereits erledigt.", "This ticket is already done.",
     "Diese Aufgabe ist noch nicht erledigt.", "not"),
    ("photo", "Das Bild wird um 90 Grad gedreht.", "The photo is rotated by 90 degrees.",
     "Das Bild wird um 180 Grad gedreht.", "180"),
    ("add-on", "Das Modul konnte nicht geladen werden.", "The add-on could not be loaded.",
     "Das Modul konnte nicht gefunden werden.", "found|find"),
    ("agenda", "Den Kalender als Datei exportieren", "Export the agenda as a file",
     "Den Kalender aus einer Datei importieren", "import"),
]  # fmt: skip


@contextmanager
def running_server(data, options):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "mutatis", "serve", "--port", "0", "--no-cache"]
        command += ["--memory", data / "it/memory", "--from", "de", "--to", "en", *options]
        command += ["--corrections", f"{folder}/corrections.db", "--queue", str(QUEUE)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                for line in process.stderr:
                    if found := re.match(r"Translating .* at (http\S+)", line):
                        break
                    sys.stderr.write(line)
                else:
                    sys.exit("the server did not start")
                threading.Thread(target=process.stderr.read, daemon=True).start()
                with httpx.Client(base_url=found[1], timeout=300, trust_env=False) as http:
                    ask(http, "Die erste Anfrage wird nicht gemessen.").raise_for_status()
                    yield http
            finally:
                process.terminate()


def ask(http, text):
    return http.post("/translate", json={"q": text, "source": "de", "target": "en"})


def terms(http, _sentences):
    before = ask(http, [similar for *_, similar, _ in TERMS]).json()["translatedText"]
    used_before, verdicts = 0, Counter()
    for (term, source, target, similar, difference), old in zip(TERMS, before, strict=True):
        http.post("/api/corrections", json={"source": source, "target": target}).raise_for_status()
        [new] = http.post("/api/translate", json={"texts": [similar]}).json()["translations"]
        uses = re.compile(rf"\b{term}", re.IGNORECASE).search
        used_before += bool(uses(old))
        if uses(new["text"]):
            verdict = "right" if re.search(difference, new["text"], re.IGNORECASE) else "copied"
        else:
            offered = any(uses(candidate["text"]) for candidate in new["candidates"])
            verdict = "outranked" if offered else "absent"
        verdicts[verdict] += 1
        print(f"  {term:10} {verdict:10} {similar} | {old} -> {new['text']}")
    print(
        f"{used_before} of {len(TERMS)} terms used before the correction; after: {dict(verdicts)}"
    )


def throughput(http, sentences):
    rates = {}
    for clients in (1, 16):
        started = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            statuses = Counter(pool.map(lambda text: ask(http, text).status_code, sentences))
        rates[clients] = len(sentences) / (time.perf_counter() - started)
        print(f"{clients:2} clients: {rates[clients]:.2f} segments/s, statuses {dict(statuses)}")
    print(f"16 clients against one: {rates[16] / rates[1]:.2f} times")


def overload(http, sentences):
    with ThreadPoolExecutor(100) as pool:
        answers = list(pool.map(lambda n: ask(http, sentences[n % len(sentences)]), range(500)))
    outcomes = Counter((each.status_code, each.headers.get("Retry-After")) for each in answers)
    print(f"500 requests from 100 clients, queue of {QUEUE}; (status, Retry-After): {outcomes}")
    print("afterwards:", http.get("/health").json())


def main():
    parts = {part.__name__: part for part in (throughput, overload, terms)}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--segments", type=int, default=48)
    parser.add_argument("--model", default="google/flan-t5-base")
    arguments, options = parser.parse_known_args()
    lines = (arguments.data / "it/dev.de").read_text("utf-8").splitlines()
    sentences = lines[:: len(lines) // arguments.segments][: arguments.segments]
    with running_server(arguments.data, ["--model", arguments.model, *options]) as http:
        for name in arguments.parts:
            parts[name](http, sentences)


if __name__ == "__main__":
    main()
