const report = JSON.parse(document.getElementById("data").textContent);
document.getElementById("languages").textContent = languagePair(report);
new SegmentList(document.getElementById("segments"), report).show(report.rows);
