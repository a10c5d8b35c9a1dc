// What the dashboards share: their variables, their two kinds of panel and the shapes of their queries.
import { BigValueGraphMode, ReduceDataOptionsBuilder, VizLegendOptionsBuilder } from "@grafana/grafana-foundation-sdk/common";
import * as grafana from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as TimeseriesBuilder } from "@grafana/grafana-foundation-sdk/timeseries";

const DATASOURCE = { type: "prometheus", uid: "${datasource}" };

/** PromQL, by the legend of its series. */
type Queries = Readonly<Record<string, string>>;
type Unit = "short" | "ops" | "s" | "bytes" | "Bps" | "rowsps" | "percentunit";
type Panel = StatBuilder | TimeseriesBuilder;

/** A metric of the chosen cluster. */
export function series(metric: string, ...matchers: string[]): string {
  return `${metric}{${['namespace=~"$namespace"', 'damson_cluster=~"$cluster"', ...matchers].join(", ")}}`;
}

export function rate(metric: string, by = "", ...matchers: string[]): string {
  return `sum${by && ` by (${by}) `}(rate(${series(metric, ...matchers)}[$__rate_interval]))`;
}

export function percentiles(histogram: string): Queries {
  const buckets = rate(`${histogram}_bucket`, "le");
  return Object.fromEntries([50, 95, 99].map((rank) => [`p${rank}`, `histogram_quantile(${rank / 100}, ${buckets})`]));
}

export const BY_PROCESS = "role, segment, worker";
export const PROCESS = "{{role}} {{segment}}{{worker}}";

function targets(queries: Queries): DataqueryBuilder[] {
  return Object.entries(queries).map(([legend, expr], index) =>
    new DataqueryBuilder().refId("ABCDEF"[index]).datasource(DATASOURCE).expr(expr).legendFormat(legend),
  );
}

export function stat(title: string, description: string, unit: Unit, expr: string): Panel {
  return new StatBuilder()
    .title(title)
    .description(description)
    .datasource(DATASOURCE)
    .unit(unit)
    .targets(targets({ [title]: expr }))
    .graphMode(BigValueGraphMode.None)
    .colorScheme(new grafana.FieldColorBuilder().mode(grafana.FieldColorModeId.Fixed).fixedColor("text"))
    .reduceOptions(new ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .span(6)
    .height(4);
}

export function graph(title: string, description: string, unit: Unit, queries: Queries): Panel {
  return new TimeseriesBuilder()
    .title(title)
    .description(description)
    .datasource(DATASOURCE)
    .unit(unit)
    .min(0)
    .targets(targets(queries))
    .fillOpacity(10)
    .legend(new VizLegendOptionsBuilder().showLegend(true))
    .span(12)
    .height(8);
}

/** "All" also matches series without the label, as those of `damson start` are. */
function labelVariable(name: string, query: string): grafana.QueryVariableBuilder {
  return new grafana.QueryVariableBuilder(name)
    .datasource(DATASOURCE)
    .query(query)
    .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
    .includeAll(true)
    .allValue(".*");
}

export function dashboard(name: string, title: string, panels: readonly Panel[]): grafana.Dashboard {
  const siblings = new grafana.DashboardLinkBuilder("Damson").type(grafana.DashboardLinkType.Dashboards);
  const builder = new grafana.DashboardBuilder(`Damson / ${title}`)
    .uid(`damson-${name}`)
    .tags(["damson"])
    .refresh("10s")
    .time({ from: "now-30m", to: "now" })
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .link(siblings.tags(["damson"]).includeVars(true).keepTime(true))
    .withVariable(new grafana.DatasourceVariableBuilder("datasource").type("prometheus"))
    .withVariable(labelVariable("namespace", "label_values(damson_segment_up, namespace)"))
    .withVariable(labelVariable("cluster", 'label_values(damson_segment_up{namespace=~"$namespace"}, damson_cluster)'));
  for (const [index, panel] of panels.entries()) builder.withPanel(panel.id(index + 1));
  return builder.build();
}
