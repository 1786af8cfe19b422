// Teaching from photos, export and import. Files can be picked, or dropped anywhere on the page.
import { announce } from "./changes.js";
import { $, counted, element } from "./dom.js";
import { api } from "./robot.js";

// The node has the same limits. Refusing here saves the upload.
const MOST_MEGABYTES = 64;
const MOST_PHOTOS = 50;

function asBase64(file) {
  return new Promise((resolve, reject) => {
    const onload = ({ target }) => resolve(target.result.split(",")[1] ?? "");
    const onerror = () => reject(new Error(`Cannot read ${file.name}. Drop files, and not a folder.`));
    Object.assign(new FileReader(), { onload, onerror }).readAsDataURL(file);
  });
}

async function encode(files) {
  if (files.length > MOST_PHOTOS || files.reduce((sum, { size }) => sum + size, 0) > MOST_MEGABYTES * 1e6) {
    throw new Error(`An upload may have ${MOST_PHOTOS} files and ${MOST_MEGABYTES} MB at most.`);
  }
  return Promise.all(files.map(async (file) => ({ name: file.name, data: await asBase64(file) })));
}

async function teachPhotos(files) {
  const form = $("teach");
  const label = form.label.value || prompt("What is the object in these photos called?");
  if (!label) return;
  const work = async () => api("upload_photos", { label, category: form.category.value, files: await encode(files) });
  const isLearnt = await announce(`Learning ${label} from ${counted(files.length, "photo")}`, work);
  if (isLearnt && form.label.value === label) form.reset();
}

function importFile([file]) {
  announce(`Importing ${file.name}`, async () => api("upload_export", { data: (await encode([file]))[0].data }));
}

function onPick(button, input, action) {
  button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) action([...input.files]);
    input.value = "";
  };
}

onPick($("pick-photos"), $("photos"), teachPhotos);
onPick($("pick-import"), $("import"), importFile);

document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  const files = [...event.dataTransfer.files];
  if (!files.length) return;
  event.preventDefault();
  (files.length === 1 && /\.zip$/i.test(files[0].name) ? importFile : teachPhotos)(files);
};

$("export").onclick = () =>
  announce("Exporting", async () => {
    const href = URL.createObjectURL(await api("export"));
    element("a", { href, download: "objects.zip" }).click();
    URL.revokeObjectURL(href);
    return "Exported as objects.zip.";
  });
