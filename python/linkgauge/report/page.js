"use strict";
// Every figure is worked out and formatted beforehand. This only chooses which to show.
const slider = document.getElementById("cut-off");
if (slider) {
  const stops = JSON.parse(document.getElementById("stops").textContent);
  const show = () => {
    const stop = stops[slider.valueAsNumber];
    for (const element of document.querySelectorAll("[data-show]")) {
      element.textContent = stop.text[element.dataset.show];
    }
    document.querySelector(".marker").setAttribute("cx", stop.x);
    document.querySelector(".marker").setAttribute("cy", stop.y);
    document.querySelector(".cross").setAttribute("d", stop.cross);
    slider.setAttribute("aria-valuetext", stop.text.rule);
  };
  slider.addEventListener("input", show);
  document.getElementById("reset").addEventListener("click", () => {
    slider.value = slider.defaultValue;
    show();
  });
  show();
}
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
