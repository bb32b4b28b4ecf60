/** The name of a region as labels and ARM's replies have it: `East US` gives `eastus`. */
export function regionOf(location: string | undefined): string {
  return (location ?? "").replaceAll(" ", "").toLowerCase();
}
