import { testCases } from "../../testdata/run_cases.ts";
import { serviceAddressCases } from "./testdata/address_cases.ts";
import { serviceCases } from "./testdata/cases.ts";

testCases("Service", serviceCases);
testCases("Service", serviceAddressCases);
