/** The tags of the resources that the provider manages. */
import type { Resource } from "../../arm/resource.ts";
import { configuredTags, mergeTags } from "../../config/tags.ts";
import type { Settings } from "../settings.ts";
import { withTags } from "./edits.ts";

/** Sets the configured tags and `extra`. With `systemTags`, it also removes those that nobody asked for. */
export function withConfiguredTags<T extends Resource>(
  resource: T,
  settings: Settings,
  extra: Readonly<Record<string, string>> = {},
): T {
  return withTags(resource, mergeTags(configuredTags(settings), extra).tags);
}
