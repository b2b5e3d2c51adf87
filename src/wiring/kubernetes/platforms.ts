import type { Config, KubernetesPlatform } from "../../config/config.js";
import { envoyGatewayResources } from "./envoy-gateway.js";
import { istioResources } from "./istio.js";
import type { Installation, Resource } from "./resource.js";

/** Each gives its policies before the routes that count on them, and throws an `InputError` for what it cannot express. */
export const RENDERERS: Readonly<
  Record<KubernetesPlatform, (config: Config, installation: Installation) => Resource[]>
> = {
  "envoy-gateway": envoyGatewayResources,
  istio: istioResources,
};
