import { controlOf } from "./control.ts";

export async function switchOver({ dataDir }: Readonly<{ dataDir: string }>): Promise<void> {
  const { leader } = await controlOf(dataDir)({ kind: "switchover" });
  console.log(`The coordinator in ${leader}/ leads, and the other becomes its standby.`);
}
