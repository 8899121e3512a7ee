// Reading the counts off a histogram: by pointer, by touch, or with the arrow keys.
function startCharts() {
  for (const chart of document.querySelectorAll(".histograms")) {
    const groups = [...chart.children];
    const last = groups[0].children.length - 1;
    function choose(wanted) {
      const bin = Math.min(Math.max(wanted, 0), last);
      for (const bar of chart.querySelectorAll(".chosen")) bar.classList.remove("chosen");
      for (const group of groups) group.children[bin].classList.add("chosen");
      const counts = groups.map((group) => `${group.children[bin].dataset.count} ${group.dataset.group}`);
      chart.ariaValueNow = bin;
      chart.ariaValueText = `From ${groups[0].children[bin].dataset.span}: ${counts.join(", ")}.`;
      chart.parentNode.querySelector(".readout").textContent = chart.ariaValueText;
    }
    function point(event) {
      const { left, width } = chart.getBoundingClientRect();
      choose(Math.floor(((event.clientX - left) / width) * (last + 1)));
    }
    chart.addEventListener("pointerdown", point);
    chart.addEventListener("pointermove", point);
    chart.addEventListener("focus", () => choose(Number(chart.ariaValueNow)));
    chart.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, Home: -last, End: last }[event.key];
      if (!step) return;
      event.preventDefault();
      choose(Number(chart.ariaValueNow) + step);
    });
  }
}
