name: DWD
description: The produkt_*.txt files of the Deutscher Wetterdienst's Climate Data Center.
location_column: STATIONS_ID
date_column: MESS_DATUM
timezone: UTC
ignore_columns: [eor, MESS_DATUM_*]
missing: -999
flag_column: QN*
optional: true
# The files give no units, but each title has a fixed one.
layouts:
  - description: Every ten minutes or less. The clock was on MEZ until 2000.
    date: "%Y%m%d%H%M"
    timezone: &before_and_after_2000
      - {zone: "+01:00", until: "2000-01-01T00:00"}
      - UTC
    classifications:
      - {value: PP_10, unit: hPa}
      - {value: TT_10, unit: degC}
      - {value: TM5_10, unit: degC}
      - {value: TD_10, unit: degC}
      - {value: RF_10, unit: "%"}
      - {value: TX_10, unit: degC, nature: maximum, stamp: end, interval: 10}
      - {value: TX5_10, unit: degC, nature: maximum, stamp: end, interval: 10}
      - {value: TN_10, unit: degC, nature: minimum, stamp: end, interval: 10}
      - {value: TN5_10, unit: degC, nature: minimum, stamp: end, interval: 10}
      - {value: RWS_10, unit: mm, nature: total, stamp: end, interval: 10}
      - {value: RWS_DAU_10, unit: min, nature: total, stamp: end, interval: 10}
      - {value: DS_10, unit: J/cm2, nature: total, stamp: end, interval: 10}
      - {value: GS_10, unit: J/cm2, nature: total, stamp: end, interval: 10}
      - {value: LS_10, unit: J/cm2, nature: total, stamp: end, interval: 10}
      - {value: SD_10, unit: h, nature: total, stamp: end, interval: 10}
      - {value: FF_10, unit: m/s, nature: mean, stamp: end, interval: 10}
      - {value: FX_10, unit: m/s, nature: maximum, stamp: end, interval: 10}
      - {value: FMX_10, unit: m/s, nature: maximum, stamp: end, interval: 10}
      - {value: FNX_10, unit: m/s, nature: minimum, stamp: end, interval: 10}
      - {value: DD_10, unit: degrees}
      - {value: DX_10, unit: degrees}
      - {value: RS_01, unit: mm, nature: total, stamp: end, interval: 1}
      - {value: RTH_01, unit: mm, nature: total, stamp: end, interval: 1}
      - {value: RWH_01, unit: mm, nature: total, stamp: end, interval: 1}
      - {value: "*"}
  - description: Hourly. Each station left MEZ on its own date, which Metadaten_Parameter gives.
    date: "%Y%m%d%H"
    timezone:
      - {zone: "+01:00", until: "2003-01-01T00:00", varies: true}
      - UTC
    classifications:
      - {value: TT_TU, unit: degC}
      - {value: RF_TU, unit: "%"}
      - {value: TT_STD, unit: degC}
      - {value: TF_STD, unit: degC}
      - {value: TD_STD, unit: degC}
      - {value: RF_STD, unit: "%"}
      - {value: ABSF_STD, unit: g/m3}
      - {value: VP_STD, unit: hPa}
      - {value: P_STD, unit: hPa}
      - {value: P, unit: hPa}
      - {value: P0, unit: hPa}
      - {value: V_TE*, unit: degC}
      - {value: R1, unit: mm, nature: total, stamp: end, interval: 60}
      - {value: SD_SO, unit: min, nature: total, stamp: end, interval: 60}
      - {value: F, unit: m/s, nature: mean, stamp: end, interval: 60}
      - {value: FX_911, unit: m/s, nature: maximum, stamp: end, interval: 60}
      - {value: D, unit: degrees, codes: 990}
      - {value: V_N, unit: okta, codes: -1}
      - {value: V_VV, unit: m}
      - {value: "*"}
  - description: Hourly by solar time
    date: "%Y%m%d%H:%M"
    classifications:
      - {value: ATMO_LBERG, unit: J/cm2, nature: total, stamp: end, interval: 60}
      - {value: FD_LBERG, unit: J/cm2, nature: total, stamp: end, interval: 60}
      - {value: FG_LBERG, unit: J/cm2, nature: total, stamp: end, interval: 60}
      - {value: SD_LBERG, unit: min, nature: total, stamp: end, interval: 60}
      - {value: ZENIT, unit: degrees}
      - {value: "*"}
  - description: Daily. The hour at which a day starts varies with the column and the year.
    date: "%Y%m%d"
    stamp: start
    classifications:
      - {value: TMK, unit: degC, nature: mean}
      - {value: TXK, unit: degC, nature: maximum}
      - {value: TNK, unit: degC, nature: minimum}
      - {value: TGK, unit: degC, nature: minimum}
      - {value: V_TE*, unit: degC, nature: mean}
      - {value: FM, unit: m/s, nature: mean}
      - {value: FX, unit: m/s, nature: maximum}
      - {value: PM, unit: hPa, nature: mean}
      - {value: VPM, unit: hPa, nature: mean}
      - {value: UPM, unit: "%", nature: mean}
      - {value: NM, unit: okta, nature: mean}
      - {value: RSK, unit: mm, nature: total}
      - {value: RS, unit: mm, nature: total}
      - {value: SHK_TAG, unit: cm}
      - {value: SH_TAG, unit: cm}
      - {value: NSH_TAG, unit: cm, nature: total}
      - {value: ASH_6, unit: cm}
      - {value: WASH_6, unit: mm}
      - {value: WAAS_6, unit: mm}
      - {value: SDK, unit: h, nature: total}
      - {value: SD_STRAHL, unit: h, nature: total}
      - {value: ATMO_STRAHL, unit: J/cm2, nature: total}
      - {value: FD_STRAHL, unit: J/cm2, nature: total}
      - {value: FG_STRAHL, unit: J/cm2, nature: total}
      - {value: "*"}
  - description: Monthly and yearly
    date_column: MESS_DATUM_BEGINN
    date: "%Y%m%d"
    stamp: start
    classifications:
      - {value: MO_TT, unit: degC, nature: mean}
      - {value: MO_TX, unit: degC, nature: mean}
      - {value: MO_TN, unit: degC, nature: mean}
      - {value: MX_TX, unit: degC, nature: maximum}
      - {value: MX_TN, unit: degC, nature: minimum}
      - {value: MO_N, unit: okta, nature: mean}
      - {value: MO_FK, unit: Bft, nature: mean}
      - {value: MX_FX, unit: m/s, nature: maximum}
      - {value: MO_SD_S, unit: h, nature: total}
      - {value: MO_RR, unit: mm, nature: total}
      - {value: MX_RS, unit: mm, nature: maximum}
      - {value: MO_NSH, unit: cm, nature: total}
      - {value: MO_SH_S, unit: cm, nature: total}
      - {value: "*"}
  - description: Rain by the minute
    date_column: MESS_DATUM_ENDE
    date: "%Y%m%d%H%M"
    timezone: *before_and_after_2000
    stamp: end
    classifications:
      - {value: RS_01, unit: mm, nature: total}
      - {value: RTH_01, unit: mm, nature: total}
      - {value: RWH_01, unit: mm, nature: total}
      - {value: "*"}
