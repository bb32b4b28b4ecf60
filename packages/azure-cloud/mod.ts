/**
 * The Kubernetes cloud provider for Azure.
 *
 * @module
 */
export { AzureError } from "./runtime/error.ts";
