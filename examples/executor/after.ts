import { fromExecutor } from "errand/integrations";
import { card, ShippingExecutor } from "./shipping.ts";

export default fromExecutor(new ShippingExecutor(), card);
