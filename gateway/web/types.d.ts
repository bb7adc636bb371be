// The page's names for the API's types. `.ci/run` generates openapi.d.ts from openapi.json.

type Schemas = import("../../openapi/openapi").components["schemas"];

type Verdict = Schemas["Status"];
type Grant = Schemas["Grant"];
type Run = Schemas["Run"];
type Overview = Schemas["Overview"];
type Job = Schemas["Job"];
type ListedJob = Schemas["ListedJob"];
type ChangedFile = Schemas["ChangedFile"];
type Change = Schemas["ChangedSince"];
type CitedJob = Schemas["CitedJob"];
type Explanation = Schemas["Explanation"];
type FileView = Schemas["FileView"];
type Checkpoint = Schemas["CheckpointRow"];
type Timeline = Schemas["Timeline"];
type Restoration = Schemas["Restoration"];
type IntentState = Schemas["IntentState"];

/** A file in a list, with any word for what happens to it. */
type Listed = Omit<Change, "difference"> & { difference: string };

/** A screen. `refresh` is called every second, and redraws only what has changed. */
interface View {
  element: HTMLElement;
  refresh(): Promise<void>;
}
